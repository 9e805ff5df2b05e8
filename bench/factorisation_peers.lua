-- The fastest of PyTorch, CuPy, JAX and the vendor's routines on cases of batched factorisations.
local harness = require "harness"

---@class bench.FactorisationCase
---@field operation string cholesky, spd_solve, solve_triangular, qr, lstsq, eigh, eigvalsh, svd, svdvals or pinv
---@field dtype string
---@field rows integer
---@field cols integer
---@field count integer

---@param case bench.FactorisationCase
---@return string
local function key_of(case)
  return ("%s %s %d %d %d"):format(case.operation, case.dtype, case.rows, case.cols, case.count)
end

--- Times the Python peers on these cases, all in one process. The function that it returns takes
--- any case and the seconds of the vendor's routines by name, and gives the fastest of them all.
---@param cases bench.FactorisationCase[]
---@return fun(case: bench.FactorisationCase, vendors?: table<string, number>): string?, number?
return function(cases)
  local keys = {}
  for i, case in ipairs(cases) do
    keys[i] = key_of(case)
  end
  local timed = harness.on_gpu and #keys > 0 and harness.python("factorisations", table.concat(keys, ",")) or {}
  return function(case, vendors)
    local fastest, least
    local function consider(name, seconds)
      if seconds and (not least or seconds < least) then
        fastest, least = name, seconds
      end
    end
    for name, seconds in pairs(vendors or {}) do
      consider(name, seconds)
    end
    for _, name in ipairs { "PyTorch", "CuPy", "JAX" } do
      consider(name, timed[name .. " " .. key_of(case)])
    end
    return fastest, least
  end
end
