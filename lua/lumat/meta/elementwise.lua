---@meta
-- elementwise: Functions of each element, which broadcast, and their fusion into one kernel.

---@class lumat: lumat.Elementwise
local lm = {}

---```lua
---print(lm.array { { 1, lm.complex(0, 2) } }.H:imag()) --> 0 / -2
---```
---@class lumat.Array: lumat.Elementwise
---@field H lumat.Array The conjugate transpose: a view of a real array, and a copy of a complex one.
---@operator add(lumat.Operand): lumat.Array
---@operator sub(lumat.Operand): lumat.Array
---@operator mul(lumat.Operand): lumat.Array
---@operator div(lumat.Operand): lumat.Array
---@operator mod(lumat.Operand): lumat.Array
---@operator pow(lumat.Operand): lumat.Array
---@operator unm: lumat.Array
local Array = {}

---@class lumat.Complex
---@operator add(number|lumat.Complex): lumat.Complex
---@operator add(lumat.Array): lumat.Array
---@operator sub(number|lumat.Complex): lumat.Complex
---@operator sub(lumat.Array): lumat.Array
---@operator mul(number|lumat.Complex): lumat.Complex
---@operator mul(lumat.Array): lumat.Array
---@operator div(number|lumat.Complex): lumat.Complex
---@operator div(lumat.Array): lumat.Array
---@operator pow(number|lumat.Complex): lumat.Complex
---@operator pow(lumat.Array): lumat.Array
---@operator unm: lumat.Complex

---An array, a sparse matrix, a value that `lm.broadcast` traces, or one element.
---@alias lumat.Operand lumat.Array|lumat.Sparse|lumat.Scalar

---@class lumat.ElementwiseOptions
---@field out? lumat.Array|lumat.Sparse Gets the result, whose shape and type it must have. It may overlap an operand.

---@class lumat.BroadcastOptions
---@field out? lumat.Array|lumat.Sparse|(lumat.Array|lumat.Sparse)[] Gets the results; a list with one for each.

---Runs `f` over the elements of its operands, which broadcast together, as one kernel. `f` is called once, with a
---traced value for each array and with each number as it is. A table of `lumat.BroadcastOptions` may come last.
---```lua
---local x, y = lm.array { 1, 2 }, lm.array { 10, 20 }
---print(lm.broadcast(function(a, b, t) return a + t * (b - a) end, x, y, 0.5)) --> 5.5 11
---```
---@param f function
---@param ... lumat.Operand|lumat.BroadcastOptions
---@return any ... An array or a sparse matrix for each value that `f` returns.
function lm.broadcast(f, ...) end

-- In these examples, `help` puts each function's name in the place of NAME.

---```lua
---print(lm.NAME(lm.array { -1.5, 0, 0.5, 2 }))
---```
---@alias lumat.Unary fun(x: lumat.Operand, options?: lumat.ElementwiseOptions): any

---```lua
---print(lm.NAME(lm.array { -7, 0, 2, 5 }, 2))
---```
---@alias lumat.Binary fun(x: lumat.Operand, y: lumat.Operand, options?: lumat.ElementwiseOptions): any

---```lua
---print(lm.NAME(lm.array { -7, 0, 2, 5 }, -1, 3))
---```
---@alias lumat.Ternary fun(x: lumat.Operand, y: lumat.Operand, z: lumat.Operand, opts?: lumat.ElementwiseOptions): any

---```lua
---print(lm.NAME(lm.range(0, 3)))
---```
---@alias lumat.UnaryBits fun(x: lumat.Operand, options?: lumat.ElementwiseOptions): any

---```lua
---print(lm.NAME(lm.range(4, 7), 2))
---```
---@alias lumat.BinaryBits fun(x: lumat.Operand, y: lumat.Operand, options?: lumat.ElementwiseOptions): any

---The functions that are both in `lm` and methods. Each gives an array, or a Lua value if no operand is an array.
---@class lumat.Elementwise
---@field add lumat.Binary x + y.
---@field sub lumat.Binary x - y.
---@field mul lumat.Binary x * y.
---@field div lumat.Binary x / y; integers give `f64`.
---@field mod lumat.Binary x % y, which has the sign of y.
---@field pow lumat.Binary x ^ y.
---@field neg lumat.Unary -x.
---@field floor_divide lumat.Binary The quotient, rounded down.
---@field fmod lumat.Binary The remainder that has the sign of x.
---@field square lumat.Unary x * x.
---@field reciprocal lumat.Unary 1 / x; integers give `f64`.
---@field abs lumat.Unary The magnitude, which is real.
---@field sign lumat.Unary -1, 0 or 1, or x / |x| for a complex x.
---@field copysign lumat.Binary The magnitude of x with the sign of y.
---@field conj lumat.Unary The complex conjugate.
---@field real lumat.Unary The real part, as a copy.
---@field imag lumat.Unary The imaginary part, as a copy.
---@field angle lumat.Unary The argument in radians, from -pi to pi.
---@field sqrt lumat.Unary The square root; NaN for a negative real.
---@field cbrt lumat.Unary The cube root.
---@field hypot lumat.Binary sqrt(x^2 + y^2), with no overflow on the way.
---@field exp lumat.Unary e ^ x.
---@field exp2 lumat.Unary 2 ^ x.
---@field expm1 lumat.Unary e ^ x - 1, accurate near 0.
---@field log lumat.Unary The natural logarithm.
---@field log2 lumat.Unary The logarithm to base 2.
---@field log10 lumat.Unary The logarithm to base 10.
---@field log1p lumat.Unary log(1 + x), accurate near 0.
---@field logaddexp lumat.Binary log(e ^ x + e ^ y), with no overflow on the way.
---@field sin lumat.Unary The sine of an angle in radians.
---@field cos lumat.Unary The cosine of an angle in radians.
---@field tan lumat.Unary The tangent of an angle in radians.
---@field asin lumat.Unary The inverse sine, in radians.
---@field acos lumat.Unary The inverse cosine, in radians.
---@field atan lumat.Unary The inverse tangent, in radians.
---@field atan2 lumat.Binary The angle whose tangent is x / y, in the quadrant that their signs give.
---@field sinh lumat.Unary The hyperbolic sine.
---@field cosh lumat.Unary The hyperbolic cosine.
---@field tanh lumat.Unary The hyperbolic tangent.
---@field asinh lumat.Unary The inverse hyperbolic sine.
---@field acosh lumat.Unary The inverse hyperbolic cosine.
---@field atanh lumat.Unary The inverse hyperbolic tangent.
---@field deg2rad lumat.Unary Degrees as radians.
---@field rad2deg lumat.Unary Radians as degrees.
---@field erf lumat.Unary The error function.
---@field erfc lumat.Unary 1 - erf(x), accurate for large x.
---@field floor lumat.Unary Rounds down.
---@field ceil lumat.Unary Rounds up.
---@field trunc lumat.Unary Rounds toward zero.
---@field round lumat.Unary Rounds to the nearest whole number, and a half to the even one.
---@field minimum lumat.Binary The lesser; NaN if either is.
---@field maximum lumat.Binary The greater; NaN if either is.
---@field fmin lumat.Binary The lesser, ignoring a NaN.
---@field fmax lumat.Binary The greater, ignoring a NaN.
---@field clip lumat.Ternary x, but at least y and at most z.
---@field where lumat.Ternary y where x is not zero or false, and z elsewhere.
---@field isnan lumat.Unary The mask of NaNs.
---@field isinf lumat.Unary The mask of infinities.
---@field isfinite lumat.Unary The mask of elements that are neither NaN nor infinite.
---@field signbit lumat.Unary The mask of elements whose sign is negative, -0 included.
---@field eq lumat.Binary The mask of x == y.
---@field ne lumat.Binary The mask of x ~= y.
---@field lt lumat.Binary The mask of x < y.
---@field le lumat.Binary The mask of x <= y.
---@field gt lumat.Binary The mask of x > y.
---@field ge lumat.Binary The mask of x >= y.
---@field land lumat.Binary The mask of where neither is zero.
---@field lor lumat.Binary The mask of where either is not zero.
---@field lxor lumat.Binary The mask of where exactly one is zero.
---@field lnot lumat.Unary The mask of zeros.
---@field band lumat.BinaryBits The bitwise and of integers.
---@field bor lumat.BinaryBits The bitwise or of integers.
---@field bxor lumat.BinaryBits The bitwise exclusive or of integers.
---@field bnot lumat.UnaryBits The bitwise complement of integers.
---@field lshift lumat.BinaryBits x shifted left by y bits.
---@field rshift lumat.BinaryBits x shifted right by y bits, keeping its sign.
---@field subtract lumat.Binary NumPy's name for `sub`.
---@field multiply lumat.Binary NumPy's name for `mul`.
---@field divide lumat.Binary NumPy's name for `div`.
---@field power lumat.Binary NumPy's name for `pow`.
---@field negative lumat.Unary NumPy's name for `neg`.
---@field remainder lumat.Binary NumPy's name for `mod`.
