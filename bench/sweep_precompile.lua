-- Puts the kernels of some rows of the suite `sweep` into the cache, with no card. Each argument is
-- "operation,type,n".
package.path = arg[0]:match "^(.*)/[^/]*$" .. "/?.lua;" .. package.path

local LONG_BATCHES = { matmul = 256, cholesky = 2000, spd_solve = 2000, solve_triangular = 2000, eigh = 600, svd = 100 }
local OF_LARGE_MEMBERS = { cholesky = 200, spd_solve = 200, solve_triangular = 200 }

local operations = {}
for _, operation in ipairs(require "sweep_cases") do
  operations[operation.name] = operation
end

for _, row in ipairs(arg) do
  local name, dtype, size = row:match "^(.-),(.-),(%d+)$"
  local operation, n = operations[name], tonumber(size)
  -- Long batches have kernels of their own.
  local count = n <= 64 and LONG_BATCHES[name] or OF_LARGE_MEMBERS[name] or 2
  local A, B = operation.data {
    operation = name, dtype = dtype, rows = operation.tall and 2 * n or n, cols = n, count = count,
  }
  operation.ours(A:slice { 1, 1 }, B:slice { 1, 1 })
  local result = operation.ours(A, B)
  if operation.results then
    operation.results(result, B)
  end
end
