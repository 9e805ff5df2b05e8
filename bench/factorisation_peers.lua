-- The fastest of PyTorch, CuPy, JAX and the vendor's routines on a case of a batched factorisation.
-- The Python peers take long to load, so one process answers for all the suites of a run.
local harness = require "harness"

---@class bench.FactorisationCase
---@field operation string cholesky, spd_solve, solve_triangular, qr, lstsq, eigh or svd
---@field dtype string
---@field rows integer
---@field cols integer
---@field count integer
---@field columns? integer right-hand sides; 1 by default
---@field target? number
---@field kind? "graded"|"Hilbert" random by default

---@type file*, file*
local questions, answers
---@type boolean?
local listening

local function start_python()
  local fifo = os.tmpname()
  os.remove(fifo)
  os.execute("mkfifo " .. harness.quote(fifo))
  questions = assert(io.popen(harness.python_command "factorisations" .. " >" .. harness.quote(fifo), "w"))
  answers = assert(io.open(fifo))
  os.remove(fifo)
  listening = answers:read() == "ready"
end

--- Adds the figures of the Python peers that are installed to `seconds`.
---@param case bench.FactorisationCase
---@param seconds table<string, number>
local function ask_python(case, seconds)
  if listening == nil then
    start_python()
  end
  if not listening then
    return
  end
  local best = math.huge
  for _, time in pairs(seconds) do
    best = math.min(best, time)
  end
  questions:write(("%s %s %d %d %d %d %g\n"):format(
    case.operation, case.dtype, case.count, case.rows, case.cols, case.columns or 1, best))
  questions:flush()
  local answer = answers:read()
  listening = answer ~= nil
  for name, time in assert(answer, "the Python peers have stopped"):gmatch "(%a+)=(%S+)" do
    seconds[name] = tonumber(time)
  end
end

--- Python is asked only about batches that have a target.
---@param case bench.FactorisationCase
---@param seconds table<string, number> of the vendor's routines, by name
---@return string? peer, number? seconds
return function(case, seconds)
  if harness.on_gpu and case.target and case.count > 1 then
    ask_python(case, seconds)
  end
  local fastest
  for name, time in pairs(seconds) do
    fastest = fastest and seconds[fastest] <= time and fastest or name
  end
  return fastest, seconds[fastest]
end
