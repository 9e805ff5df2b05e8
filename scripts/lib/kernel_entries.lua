-- Prints the name of each kernel that the given .cu files define, one a line.
for _, path in ipairs(arg) do
  local file = assert(io.open(path))
  local source = file:read "*a":gsub("__launch_bounds__%s*%b()", "")
  file:close()
  for name in source:gmatch 'extern%s+"C"%s+__global__%s+void%s+([%w_]+)' do
    print(name)
  end
end
