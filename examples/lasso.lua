-- Which columns of a table predict its last one: the lasso's weights as the penalty falls.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = [[
usage: lasso.lua                    a generated table
       lasso.lua table.csv [alpha]  predicts the last column from the others; rows with an empty cell are left out
]]

---@return lumat.Array data, string[]? names
local function generated_table()
  local data = lm.randn({ 2000, 9 }, { seed = 1 })
  local function column(j) return data:slice({}, j) end
  column(9):assign(5 + 3 * column(2) - column(7) + 0.5 * column(9))
  return data, nil
end

---@param data lumat.Array
---@return lumat.Array
local function complete_rows(data)
  local kept = {}
  for i, has_gap in ipairs(data:isnan():any { axis = 2 }:totable()) do
    kept[#kept + 1] = not has_gap and i or nil
  end
  if #kept < 2 or data.shape[2] < 2 then
    error(("the table needs two columns and two complete rows, but has %d and %d"):format(data.shape[2], #kept), 0)
  end
  return data:take(lm.array(kept, { dtype = "i64" }))
end

-- From the least penalty that keeps every weight at zero, downwards.
---@param X lumat.Array
---@param y lumat.Array
---@return number[]
local function falling_penalties(X, y)
  local largest = lm.abs(lm.matmul(y - y:mean(), X)):max() / #y
  largest = largest > 0 and largest or 1
  return { largest / 2, largest / 10, largest / 50, largest / 250 }
end

---@param alpha? number
---@param data lumat.Array
---@param names? string[]
local function report(alpha, data, names)
  local rows = complete_rows(data)
  local X, y = rows:slice({}, { 1, -2 }), rows:slice({}, -1)
  local function name(j) return names and names[j] or "column " .. j end
  print(("%s from %d columns, in %d of %d rows, on %s"):format(name(data.shape[2]), X.shape[2], #X, #data, lm.device()))
  local lines = { "alpha", "intercept", "R^2", "sweeps" }
  for j = 1, X.shape[2] do
    table.insert(lines, #lines - 2, name(j))
  end
  for i, label in ipairs(lines) do
    lines[i] = ("%-16s"):format(label)
  end
  for _, penalty in ipairs(alpha and { alpha } or falling_penalties(X, y)) do
    local w, intercept, fit = lm.lasso(X, y, { alpha = penalty, tol = 1e-8, maxiter = 1e5 })
    local unexplained = (y - X:matvec(w) - intercept):norm() / math.max((y - y:mean()):norm(), 1e-300)
    local figures = lm.concat { lm.array { penalty }, w, lm.array { intercept, 1 - unexplained ^ 2, fit.iterations } }
    for i, figure in ipairs(figures:totable()) do
      lines[i] = lines[i] .. (" %12.6g"):format(figure)
    end
  end
  print(table.concat(lines, "\n"))
end

local path, alpha = ...
main(usage, #arg <= 2 and tonumber(alpha or 1), function()
  report(tonumber(alpha), (path and lm.load or generated_table)(path))
end)
