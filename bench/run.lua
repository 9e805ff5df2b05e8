-- Runs the suites in bench/suites/: `lumat bench/run.lua [suite ...]`, by default `solve`, or
-- `solve_cpu` with no GPU. A suite is a script that reports rows through bench/harness.lua.
-- The exit status is 1 if a result was wrong. A missed target is only shown.
local folder = arg[0]:match "^(.*)/[^/]*$" or "."
package.path = folder .. "/?.lua;" .. package.path
local harness = require "harness"
local lm = require "lumat"

local names = #arg > 0 and arg or { harness.on_gpu and "solve" or "solve_cpu" }
local suites = {}
for i, name in ipairs(names) do
  local problem
  suites[i], problem = loadfile(("%s/suites/%s.lua"):format(folder, name))
  if not suites[i] then
    io.stderr:write(("bench: no suite '%s': %s\n"):format(name, problem))
    os.exit(2)
  end
end

local info = lm.info()
local rate = harness.copy_rate()
print(("lumat %s on %s, %s%s"):format(info.version, info.device, info.name,
  rate and (", copy rate %.2f TB/s"):format(rate / 1e12) or ""))

local failed = 0
for i, suite in ipairs(suites) do
  local ok, problem = xpcall(suite, debug.traceback)
  if not ok then
    failed = failed + 1
    print(("suite %s FAILED: %s"):format(names[i], problem))
  end
  collectgarbage()
end
print(("\n%d wrong results, %d missed targets, %d failed suites"):format(harness.wrong, harness.missed, failed))
os.exit(harness.wrong + failed > 0 and 1 or 0, true)
