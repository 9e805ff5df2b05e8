-- lm.cg, lm.bicgstab and lm.gmres: runs a method of krylov_methods.lua until the true residual is small enough.
local lm = require("lumat.core").lm
local arguments = require "lumat.arguments"
local iteration = require "lumat.iteration"
local methods = require "lumat.krylov_methods"
local operator = require "lumat.operator"

local HISTORY_LIMIT = 2 ^ 22
local FUTILE_ATTEMPTS = 6 -- in a row, after which rounding or a breakdown is taken to stand in the way
local ROUNDING = "rounding keeps the residual above rtol, so raise rtol or the precision"

---A x = b while it is being solved. Residuals are relative to |b|, so that their squares stay in range.
---@class lumat.System: lumat.Algebra
---@field b lumat.Array
---@field x lumat.Array
---@field r lumat.Array (b - A x) / scale - A correction
---@field correction lumat.Array what a method has yet to add to x / scale; apart, small steps lose fewer digits
---@field scale lumat.Array the norm of b, or 1 if that is 0
---@field residual lumat.Array the norm of r, as measured or as the method estimates it
---@field goal lumat.Array the estimate at which the method stops
---@field iterations lumat.Array
---@field sound lumat.Array whether the last step could be taken
---@field work_arrays lumat.Array[]
---@field rtol number
---@field maxiter number
---@field restart integer
---@field history? lumat.Array
local System = {}
System.__index = System

---@param shape integer[]
---@param dtype? string the system's by default
---@return lumat.Array
function System:zeros(shape, dtype)
  return lm.zeros(shape, { dtype = dtype or self.dtype, device = self.b.device })
end

---Zeros that are freed when the solve ends, so that the next one finds their memory ready.
---@param shape integer[]
---@return lumat.Array
function System:work(shape)
  table.insert(self.work_arrays, self:zeros(shape))
  return self.work_arrays[#self.work_arrays]
end

---Moves the correction into x, and sets r and the residual from that.
function System:measure()
  lm.broadcast(function(x, correction, scale) return x + scale * correction, 0 end, self.x, self.correction, self.scale,
    { out = { self.x, self.correction } })
  lm.broadcast(function(b, Ax, scale) return (b - Ax) / scale end, self.b, self.apply(self.x), self.scale,
    { out = self.r })
  self.residual:assign(self.norm(self.r))
end

---Counts an iteration, and tells whether the method should take another.
---@param estimate lumat.Array of the residual
---@param sound lumat.Array false after a breakdown
---@return lumat.Array
function System:advance(estimate, sound)
  local least = lm.dtype(self.dtype).eps ^ 2 -- far below that, squares would underflow
  local going = self:zeros({}, "bool")
  lm.broadcast(function(count, size, ok, goal)
    return count + 1, size, ok, ok:land(size:gt(goal:maximum(least))):land(lm.lt(count + 1, self.maxiter))
  end, self.iterations, estimate, sound, self.goal, { out = { self.iterations, self.residual, self.sound, going } })
  if self.history then
    lm.scatter_add(self.history, lm.minimum(self.iterations, #self.history), estimate)
  end
  return going
end

---@param name string
---@param A lumat.Operator
---@param b lumat.Array
---@param options lumat.KrylovOptions
---@return lumat.System
local function new_system(name, A, b, options)
  local self = setmetatable(operator(name, A, b, options), System) --[[@as lumat.System]]
  local real = lm.dtype(self.dtype).real
  self.b = b.dtype == self.dtype and b or b:astype(self.dtype)
  self.rtol = options.rtol or real == "f32" and 1e-4 or 1e-8
  self.maxiter = math.min(options.maxiter or (10 * self.size), 2 ^ 53)
  self.restart = math.max(1, math.min(options.restart or 20, self.size, self.maxiter))
  local size = self.norm(self.b)
  self.scale = lm.where(size:eq(0), 1, size)
  self.x = options.x0 and lm.where(size:eq(0), 0, options.x0:astype(self.dtype)) or self:zeros { #b }
  self.work_arrays = {}
  self.correction, self.r, self.residual = self:work { #b }, self:work { #b }, self:zeros({}, real)
  self.goal = lm.full({}, math.min(self.rtol, 1), { dtype = real, device = b.device })
  self.iterations, self.sound = self:zeros({}, "i64"), lm.lnot(self:zeros({}, "bool"))
  self.history = options.history and self:zeros({ math.min(self.maxiter, HISTORY_LIMIT) + 1 }, real) or nil
  self:measure()
  if not lm.is_recording() then
    self.precondition(self.r) -- what it sets up at its first call would hold nothing after a refused recording
  end
  return self
end

---A method's own residual drifts from the true one, and it may break down. So each attempt starts from the true one,
---and one that fell short makes the next aim lower.
---@param system lumat.System
---@param method lumat.Method
---@param run fun(step: fun(): lumat.Array)
---@param may_wait boolean
local function make_attempts(system, method, run, may_wait)
  local best, futile = system.residual:copy(), system:zeros({}, "i32")
  local function unfinished()
    return lm.broadcast(function(residual, count, tries, sound)
      local hopeful = tries:lt(FUTILE_ATTEMPTS):land(sound:lor(method.recovers))
      return hopeful:land(residual:gt(system.rtol)):land(residual:isfinite()):land(count:lt(system.maxiter))
    end, system.residual, system.iterations, futile, system.sound)
  end
  local function attempt()
    method.start()
    run(method.step)
    system:measure()
    lm.broadcast(function(residual, least, tries, goal, sound)
      return lm.fmin(residual, least), lm.where(residual:lt(least), 0, tries + 1), lm.where(sound, goal / 4, goal)
    end, system.residual, best, futile, system.goal, system.sound, { out = { best, futile, system.goal } })
    return unfinished()
  end
  if may_wait then
    while unfinished():item() do
      attempt()
    end
  else
    lm.loop(attempt, iteration.only_if(unfinished()))
  end
end

---@param system lumat.System
---@param method lumat.Method
---@return lumat.Cause[]
local function causes_of_failure(system, method)
  return {
    { lm.lnot(system.scale:isfinite()), "b holds NaN or infinity, or its norm overflows" },
    { lm.lnot(system.residual:isfinite()), "A, x0 or precond gave NaN or infinity" },
    { lm.lnot(system.sound), method.breakdown },
    { system.iterations:ge(system.maxiter), "did not converge in maxiter iterations; " .. method.advice },
    { system.sound, "did not converge: " .. (method.stall or ROUNDING) },
  }
end

local rules = arguments.rules

---@param name string
---@return function
local function solver(name)
  local known = {
    rtol = rules.tolerance, maxiter = rules.count, x0 = rules.array, precond = rules.fn,
    history = rules.flag, check = rules.flag, progress = rules.flag, restart = name == "gmres" and rules.size or nil,
  }
  return function(A, b, ...)
    local options, on_host = arguments.options(name, known, ...), lm.pointer_mode() == "host"
    local system = lm.pointer_mode("device", new_system, name, A, b, options)
    local method = lm.pointer_mode("device", methods[name], system)
    local run = iteration.repeater(options.progress, function()
      return ("%s: iteration %d, residual %.2e"):format(name, system.iterations:item(), system.residual:item())
    end)
    lm.pointer_mode("device", make_attempts, system, method, run, on_host)
    for _, array in ipairs(lm.is_recording() and {} or system.work_arrays) do
      array:free()
    end
    local converged = lm.broadcast(function(residual, scale) return residual:le(system.rtol):land(scale:isfinite()) end,
      system.residual, system.scale)
    local report = { converged = converged, iterations = system.iterations, residual = system.residual }
    iteration.conclude(name, report, "residual", function() return causes_of_failure(system, method) end,
      options.check)
    if system.history then
      local count = math.min(on_host and report.iterations or math.huge, #system.history - 1)
      local kept = system.history:slice { 1, count }
      report.history = on_host and kept:totable() or kept
    end
    return system.x, report
  end
end

return { cg = solver "cg", bicgstab = solver "bicgstab", gmres = solver "gmres" }
