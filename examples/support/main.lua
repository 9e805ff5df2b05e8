-- How the examples end: with their usage, or with their work and a short message if that fails.
local name = arg[0]:match "([^/]-)%.lua$" or arg[0]

---@param usage string
---@param valid any whether the command line is right
---@param work function
return function(usage, valid, work)
  if arg[1] == "--help" then
    io.stdout:write(usage)
  elseif not valid then
    io.stderr:write(usage)
    os.exit(2, true)
  else
    -- An error here is about the user's files, so it needs no traceback and no line of the script.
    local ok, message = pcall(work)
    if not ok then
      local cause = tostring(message):gsub("^.-%.lua:%d+: ", ""):gsub("^" .. name:gsub("%p", "%%%0") .. ": ", "")
      io.stderr:write(name, ": ", cause, "\n")
      os.exit(1, true)
    end
  end
end
