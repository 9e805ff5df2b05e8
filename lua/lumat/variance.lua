-- The work of lm.var and lm.std, whose binding has checked the arguments. It finds the mean first, since the
-- difference of the mean square and the squared mean would cancel.
local lm = require("lumat.core").lm

---@param x lumat.Array a traced value, as is the next
---@param centre lumat.Array
---@return lumat.Array
local function squared_distance(x, centre)
  local step = x - centre
  return step.dtype:find "^c" and lm.real(step) ^ 2 + lm.imag(step) ^ 2 or step ^ 2
end

---@param A lumat.Array
---@param options? lumat.SpreadOptions
---@param ddof number
---@param rooted boolean whether to give the standard deviation
---@param sum function this and the next two are those of `lm`, but their errors bear the caller's name
---@param mean function
---@param broadcast function
---@return lumat.Array
local function variance(A, options, ddof, rooted, sum, mean, broadcast)
  options = options or {}
  local half = A.dtype:find "f16$" and A.dtype
  local wide = half and broadcast(function(x) return x:astype "f32" end, A) or A
  local centres = mean(wide, { axis = options.axis, keepdims = true })
  local totals = sum(broadcast(squared_distance, wide, centres), { axis = options.axis, keepdims = options.keepdims })
  local divisor = math.max(A.size / math.max(centres.size, 1) - ddof, 0)
  return (broadcast(function(total)
    local result = rooted and lm.sqrt(total / divisor) or total / divisor
    return half and result:astype(half) or result
  end, totals, { out = options.out }))
end

return function(...) return lm.pointer_mode("device", variance, ...) end
