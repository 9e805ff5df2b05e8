-- lm.chunked: runs a function on each chunk of batches that stay on the host.
local core = require "lumat.core"
local lm, internal = core.lm, core.internal

---Copies the options, with `out` as a list.
---@param given table
---@return table
local function own_options(given)
  local options = {}
  for key, value in pairs(given) do
    options[key] = value
  end
  options.out = options.out ~= nil and (type(options.out) == "table" and { unpack(options.out) } or { options.out })
    or nil
  return options
end

---@param chunks userdata
---@param fn function
---@param batches (lumat.Array|string)[]
---@param options table
---@return (lumat.Array|string)[] results
local function run(chunks, fn, batches, options)
  for _ = 1, internal.open_chunks(chunks, batches, options) do
    internal.put_results(chunks, lm.pointer_mode("device", fn, internal.next_chunk(chunks)))
  end
  local arrays = internal.finish_chunks(chunks)
  return options.out or arrays
end

local chunked = {}

---@param fn function
---@return lumat.Array|string ...
function chunked.chunked(fn, ...)
  local batches, count = { ... }, select("#", ...)
  local options = own_options(type(batches[count]) == "table" and table.remove(batches, count) or {})
  internal.check_function("chunked", fn)
  for i = 1, count - 1 do
    batches[i] = batches[i] or false
  end
  local chunks, close = internal.new_chunks()
  local ok, results = pcall(run, chunks, fn, batches, options)
  close(chunks)
  if not ok then
    error(results, 0)
  end
  return unpack(results)
end

return chunked
