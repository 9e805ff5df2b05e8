-- Test matrices, and a residual in plain Lua.
local lm = require "lumat"

local krylov = {}

-- The five-point Laplacian of a g by g grid, plus a flow of this strength, which makes it unsymmetric.
function krylov.poisson(g, flow)
  flow = flow or 0
  local rows, columns, values = {}, {}, {}
  local function put(i, j, value)
    rows[#rows + 1], columns[#columns + 1], values[#values + 1] = i, j, value
  end
  for i = 1, g * g do
    put(i, i, 4)
    for j, is_inside in pairs { [i + 1] = i % g ~= 0, [i + g] = i + g <= g * g } do
      if is_inside then
        put(i, j, -1 + flow)
        put(j, i, -1 - flow)
      end
    end
  end
  return lm.sparse.coo(rows, columns, values, { g * g, g * g })
end

local function size_squared(z)
  return type(z) == "number" and z * z or z.re * z.re + z.im * z.im
end

-- |b - A x| / |b|.
function krylov.residual(A, x, b)
  local rows, columns, values = lm.sparse(A):triplets()
  local r, top, bottom = b:totable(), 0, 0
  rows, columns, x = rows:totable(), columns:totable(), x:totable()
  for _, value in ipairs(r) do
    bottom = bottom + size_squared(value)
  end
  for k, value in ipairs(values:totable()) do
    r[rows[k]] = r[rows[k]] - value * x[columns[k]]
  end
  for _, value in ipairs(r) do
    top = top + size_squared(value)
  end
  return math.sqrt(top / bottom)
end

-- Solves, and asserts that the report tells the truth.
function krylov.solves(name, A, b, options, operator)
  local x, report = lm[name](operator or A, b, options)
  local single = lm.dtype(x.dtype).real == "f32"
  local rtol = options and options.rtol or single and 1e-4 or 1e-8
  local residual, noise = krylov.residual(A, x, b), single and 2e-6 or 1e-10
  assert(report.converged == true and report.residual <= rtol, name .. " did not converge")
  assert(math.abs(residual - report.residual) <= noise, ("%s: %g is not %g"):format(name, report.residual, residual))
  return report, x
end

krylov.names = { "cg", "bicgstab", "gmres" }

return krylov
