-- The Krylov methods. A step is recorded once and repeated on the device, so it keeps its state in arrays that it
-- changes in place, and chooses with lm.where. A step that cannot be taken has length 0.
local lm = require("lumat.core").lm

---@class lumat.Method
---@field start function begins anew from the system's r
---@field step fun(): lumat.Array improves the system's correction, which is called x here, and tells whether to go on
---@field recovers boolean whether a new start may get past a breakdown
---@field breakdown string what one means
---@field advice string for when the iterations run out
---@field stall? string why new starts may gain nothing, if not from rounding alone

local methods = {}

---a / b, or 0 if that is not finite. But a b that is not finite gives NaN, so that x shows the cause.
local function quotient(a, b)
  return lm.where(lm.isfinite(a / b), a / b, 0) + 0 * b
end

---Conjugate gradients. It puts up with an indefinite preconditioner, as ILU(0) may be, unless rho becomes 0.
---@param system lumat.System
---@return lumat.Method
function methods.cg(system)
  local x, r, dot = system.correction, system.r, system.dot
  local p, rho = system:work { #r }, system:zeros {}
  local function start()
    p:assign(system.precondition(r))
    rho:assign(dot(r, p))
  end
  local function step()
    local q = system.apply(p)
    local alpha, definite = lm.broadcast(function(top, curvature)
      local positive = curvature.re:gt(0):land(curvature:isfinite()):land(top.re:ne(0))
      return lm.where(positive, top.re / curvature.re, 0 * curvature), positive -- NaN is passed on
    end, rho, dot(p, q))
    lm.blas.axpy(-alpha, q, r)
    local squares, z = dot(r, r), system.precondition(r)
    local next_rho = rawequal(z, r) and squares or dot(r, z)
    local beta = lm.broadcast(function(new, old) return quotient(new.re, old.re) end, next_rho, rho)
    lm.blas.axpy(alpha, p, x)
    lm.broadcast(function(z_i, b, p_i) return z_i + b * p_i end, z, beta, p, { out = p })
    rho:assign(next_rho)
    return system:advance(lm.broadcast(function(s) return lm.sqrt(s.re) end, squares), definite)
  end
  return {
    start = start, step = step, recovers = false,
    breakdown = "A, or precond, is not positive definite; use gmres or bicgstab",
    advice = "A must be symmetric or Hermitian, and a preconditioner may help",
  }
end

---Stabilised biconjugate gradients, preconditioned on the right.
---@param system lumat.System
---@return lumat.Method
function methods.bicgstab(system)
  local x, r, dot = system.correction, system.r, system.dot
  local shadow, p, v, rho = system:work { #r }, system:work { #r }, system:work { #r }, system:zeros {}
  local function start()
    shadow:assign(r)
    p:assign(r)
    rho:assign(dot(r, r))
  end
  local function move(length, direction, image)
    lm.blas.axpy(length, direction, x)
    lm.blas.axpy(-length, image, r)
  end
  local function step()
    local y = system.precondition(p)
    v:assign(system.apply(y))
    local alpha = lm.broadcast(quotient, rho, dot(shadow, v))
    move(alpha, y, v)
    local z = system.precondition(r)
    local t = system.apply(z)
    local size = system.norm(t)
    local omega = lm.broadcast(function(tr, s) return quotient(quotient(tr, s), s) end, dot(t, r), size)
    move(omega, z, t)
    local next_rho, squares = dot(shadow, r), dot(r, r)
    local beta = lm.broadcast(function(new, old, a, w) return quotient(new / old * a, w) end,
      next_rho, rho, alpha, omega)
    lm.broadcast(function(r_i, p_i, v_i, b, w) return r_i + b * (p_i - w * v_i) end, r, p, v, beta, omega, { out = p })
    rho:assign(next_rho)
    return system:advance(lm.broadcast(function(s, b) return lm.sqrt(s.re), b:ne(0):lor(s:eq(0)) end, squares, beta))
  end
  return {
    start = start, step = step, recovers = true,
    breakdown = "breakdown: an inner product that the method divides by is zero; use gmres or another x0",
    advice = "try a preconditioner, or gmres",
  }
end

---Takes from w its parts along the rows of V. Gram and Schmidt's method is done twice, which makes it stable.
---@param system lumat.System
---@param V lumat.Array
---@param w lumat.Array
---@return lumat.Array rest, lumat.Array parts
local function orthogonalise(system, V, w)
  local first = system.dot(V, w)
  local rest = w - lm.matmul(first, V)
  local second = system.dot(V, rest)
  return rest - lm.matmul(second, V), first + second
end

---Restarted GMRES, preconditioned on the left, which stalls less often on real matrices than on the right. The
---residual is taken to fall as the preconditioned one does. A cycle that did not lower that would only be repeated.
---
---Each iteration j adds a row to the basis V, to the transposed Hessenberg matrix H and to the product Q of the
---rotations that make that triangular; q is the next row of Q, still to be rotated. Later rows are zero, so that the
---shapes need not depend on j.
---@param system lumat.System
---@return lumat.Method
function methods.gmres(system)
  local m, n, eps = system.restart, #system.r, lm.dtype(system.dtype).eps
  local V, H, Q = system:work { m, n }, system:zeros { m, m + 1 }, system:zeros { m, m + 1 }
  local v, q, h = system:work { n }, system:zeros { m + 1 }, system:zeros { m + 1 }
  local j, going = system:zeros({}, "i64"), system:zeros({}, "bool")
  local places = lm.range(0, m, 1, { device = v.device })
  local last_size = system:zeros({}, system.residual.dtype)

  local function extend(rows, initial)
    j:add(1, { out = j })
    lm.scatter_add(V, j, v)
    local w, parts = orthogonalise(system, V:slice { 1, rows }, system.precondition(system.apply(v)))
    local size, e = system.norm(w), places:eq(j)
    lm.mul(w, lm.broadcast(quotient, 1, size), { out = v })
    h:slice { 1, rows }:assign(parts)
    lm.scatter_add(H, j, h + e * size)
    local cosine, sine, regular = lm.broadcast(function(diagonal, below, whole)
      local radius = lm.hypot(lm.abs(diagonal), below)
      local ok = radius:gt(eps * whole)
      return lm.where(ok, diagonal / radius, 0), lm.where(ok, below / radius, 0), ok
    end, (q * h):sum(), size, h:norm())
    lm.scatter_add(Q, j, lm.conj(cosine) * q + sine * e)
    q:assign(lm.where(regular, cosine * e - sine * q, q))
    return going:assign(system:advance(initial * lm.abs(q:at(1)), regular))
  end

  local function cycle()
    system:measure()
    local initial, z = system.residual:copy(), system.precondition(system.r)
    local size = system.norm(z)
    lm.mul(z, lm.broadcast(quotient, 1, size), { out = v })
    for _, array in ipairs { V, H, Q, h, j } do
      array:fill(0)
    end
    q:assign(places:eq(0))
    lm.broadcast(function(residual, new, old) return residual:gt(system.rtol):land(lm.lnot(new:ge(old))), new end,
      initial, size, last_size, { out = { going, last_size } })
    local done = 0
    while done < m do -- in stages that double, so that few of the rows that are read are zero
      local rows = math.min(m, math.max(4, 2 * done))
      lm.loop(function() return extend(rows, initial) end, { max = going * (rows - done), fallback = true })
      done = rows
    end
    local R = lm.matmul(Q, H.T)
    R:diagonal():add(R:diagonal():eq(0), { out = R:diagonal() })
    local y = lm.blas.trsv("U", "N", "N", R, size * Q:slice({}, 1))
    lm.matmul(y, V, { out = system.correction })
    return going
  end
  return {
    start = function() last_size:fill(0 / 0) end, step = cycle, recovers = true,
    breakdown = "breakdown: A, or precond, is singular, and b is outside its range",
    advice = "try a preconditioner, or a larger restart",
    stall = "the residual has stopped falling; raise restart or, if rounding is the cause, rtol or the precision",
  }
end

return methods
