---@meta
-- blas: In-place routines with BLAS's names and order of arguments, and packed triangles.

---@alias lumat.Coefficient number|lumat.Complex|lumat.Array A number, or a 0-d array that is read on the device.
---@alias lumat.Uplo "U"|"L" The upper or the lower triangle.
---@alias lumat.Diag "N"|"U" Whether the diagonal is read, or taken to be ones.

---In-place routines with BLAS's names and order of arguments, on `f32`, `f64`, `c64` and `c128` views.
---@class lumat.Blas
local blas = {}

---@class lumat
---@field blas lumat.Blas
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.UnpackOptions
---@field fill? "zero"|"symmetric"|"hermitian" What the other triangle holds; zeros by default.

---Adds alpha x to y, which has the same shape.
---```lua
---local x, y = lm.array { 1, 2 }, lm.array { 10, 20 }
---print(lm.blas.axpy(2, x, y)) --> 12 24
---```
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array y
function blas.axpy(alpha, x, y) end

---Multiplies x by alpha.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---lm.blas.scal(10, A[2])
---print(A) --> 1 2 / 30 40
---```
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@return lumat.Array x
function blas.scal(alpha, x) end

---Copies x into y, which has the same shape.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---lm.blas.copy(A[1], A[2])
---print(A) --> 1 2 / 1 2
---```
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array y
function blas.copy(x, y) end

---Exchanges the elements of two vectors.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---lm.blas.swap(A[1], A[2])
---print(A) --> 3 4 / 1 2
---```
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array x
---@return lumat.Array y
function blas.swap(x, y) end

---Rotates two vectors: x, y = c x + s y, c y - conj(s) x, with a real c.
---```lua
---local A = lm.array { { 3, 5 }, { 4, 0 } }
---lm.blas.rot(A[1], A[2], 0.6, 0.8)
---print(A[1]) --> 5 3
---```
---@param x lumat.Array
---@param y lumat.Array
---@param c lumat.Coefficient
---@param s lumat.Coefficient
---@return lumat.Array x
---@return lumat.Array y
function blas.rot(x, y, c, s) end

---The sum of the products, with no conjugation; a 0-d array in device mode.
---```lua
---local x, y = lm.array { 1, 2 }, lm.array { 10, 20 }
---print(lm.blas.dot(x, y)) --> 50
---```
---@param x lumat.Array
---@param y lumat.Array
---@return number|lumat.Complex|lumat.Array
function blas.dot(x, y) end

---The sum of the products of conj(x) and y; a 0-d array in device mode.
---```lua
---local z = lm.array { lm.complex(0, 1), 2 }
---print(lm.blas.dotc(z, z).re, lm.blas.dot(z, z).re) --> 5  3
---```
---@param x lumat.Array
---@param y lumat.Array
---@return number|lumat.Complex|lumat.Array
function blas.dotc(x, y) end

---The 2-norm of a vector; a 0-d array in device mode.
---```lua
---print(lm.blas.nrm2(lm.array { 3, -4 })) --> 5
---```
---@param x lumat.Array
---@return number|lumat.Array
function blas.nrm2(x) end

---The sum of |re| + |im| over a vector; a 0-d array in device mode.
---```lua
---print(lm.blas.asum(lm.array { 3, -4 })) --> 7
---```
---@param x lumat.Array
---@return number|lumat.Array
function blas.asum(x) end

---The first index of the largest |re| + |im|, or 0 for an empty vector; a 0-d array in device mode.
---```lua
---print(lm.blas.iamax(lm.array { 3, -4, 4 })) --> 2
---```
---@param x lumat.Array
---@return integer|lumat.Array
function blas.iamax(x) end

---Adds alpha x y^T to A.
---```lua
---local x, y = lm.array { 1, 2 }, lm.array { 10, 20 }
---print(lm.blas.ger(1, x, y, lm.zeros { 2, 2 })) --> 10 20 / 20 40
---```
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@param A lumat.Array
---@return lumat.Array A
function blas.ger(alpha, x, y, A) end

---Adds alpha x y^H to A.
---```lua
---local z = lm.array { lm.complex(0, 1), 2 }
---print(lm.blas.gerc(1, z, z, lm.zeros({ 2, 2 }, { dtype = "c128" })):imag()) --> 0 2 / -2 0
---```
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@param A lumat.Array
---@return lumat.Array A
function blas.gerc(alpha, x, y, A) end

---y = alpha A x + beta y, for the symmetric matrix that one triangle of A stands for.
---```lua
---local A = lm.array { { 2, 1 }, { 99, 3 } } -- the 99 is not read
---print(lm.blas.symv("U", 1, A, lm.ones(2), 0, lm.empty(2))) --> 3 4
---```
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.symv(uplo, alpha, A, x, beta, y) end

---Overwrites x with the solution of op(A) z = x, for one triangle of A.
---```lua
---print(lm.blas.trsv("L", "N", "N", lm.array { { 2, 0 }, { 1, 4 } }, lm.array { 2, 9 })) --> 1 2
---```
---@param uplo lumat.Uplo
---@param trans lumat.Trans
---@param diag lumat.Diag
---@param A lumat.Array
---@param x lumat.Array
---@return lumat.Array x
function blas.trsv(uplo, trans, diag, A, x) end

---C = alpha op(A) op(A)^T + beta C, in one triangle of C.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(lm.blas.syrk("L", "N", 1, A, 0, lm.zeros { 2, 2 })) --> 5 0 / 11 25
---```
---@param uplo lumat.Uplo
---@param trans lumat.Trans
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param beta lumat.Coefficient
---@param C lumat.Array
---@return lumat.Array C
function blas.syrk(uplo, trans, alpha, A, beta, C) end

---Overwrites B with the solution of op(A) X = alpha B, or of X op(A) = alpha B, for one triangle of A.
---```lua
---local L = lm.array { { 2, 0 }, { 1, 4 } }
---print(lm.blas.trsm("L", "L", "N", "N", 8, L, lm.eye(2))) --> 4 0 / -1 2
---```
---@param side "L"|"R"
---@param uplo lumat.Uplo
---@param trans lumat.Trans
---@param diag lumat.Diag
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param B lumat.Array
---@return lumat.Array B
function blas.trsm(side, uplo, trans, diag, alpha, A, B) end

---y = alpha A x + beta y, for a packed symmetric matrix.
---```lua
---local AP = lm.array { 2, 1, 3 } -- { { 2, 1 }, { 1, 3 } }
---print(lm.blas.spmv("U", 1, AP, lm.ones(2), 0, lm.empty(2))) --> 3 4
---```
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param AP lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.spmv(uplo, alpha, AP, x, beta, y) end

---y = alpha A x + beta y, for a packed Hermitian matrix.
---```lua
---local AP, x = lm.array { 2, lm.complex(0, 1), 3 }, lm.ones(2, { dtype = "c128" })
---print(lm.blas.hpmv("U", 1, AP, x, 0, x:copy()):imag()) --> 1 -1
---```
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param AP lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.hpmv(uplo, alpha, AP, x, beta, y) end

---Adds alpha x x^T to a packed symmetric matrix.
---```lua
---print(lm.blas.spr("U", 1, lm.array { 1, 2 }, lm.zeros(3))) --> 1 2 4
---```
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param AP lumat.Array
---@return lumat.Array AP
function blas.spr(uplo, alpha, x, AP) end

---Adds alpha x x^H, with a real alpha, to a packed Hermitian matrix.
---```lua
---local z = lm.array { lm.complex(0, 1), 2 }
---print(lm.blas.hpr("U", 1, z, lm.zeros(3, { dtype = "c128" })):real()) --> 1 0 4
---```
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param AP lumat.Array
---@return lumat.Array AP
function blas.hpr(uplo, alpha, x, AP) end

---Overwrites x with the solution of op(A) z = x, for a packed triangle.
---```lua
---print(lm.blas.tpsv("L", "N", "N", lm.array { 2, 1, 4 }, lm.array { 2, 9 })) --> 1 2
---```
---@param uplo lumat.Uplo
---@param trans lumat.Trans
---@param diag lumat.Diag
---@param AP lumat.Array
---@param x lumat.Array
---@return lumat.Array x
function blas.tpsv(uplo, trans, diag, AP, x) end

---One triangle of each square matrix as a vector, column after column.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:pack "L") --> 1 3 4
---```
---@param A lumat.Array
---@param uplo lumat.Uplo
---@return lumat.Array AP
function lm.pack(A, uplo) end
Array.pack = lm.pack

---The matrices of packed triangles.
---```lua
---print(lm.unpack(lm.array { 1, 3, 4 }, "L", { fill = "symmetric" })) --> 1 3 / 3 4
---```
---@param AP lumat.Array
---@param uplo lumat.Uplo
---@param options? lumat.UnpackOptions
---@return lumat.Array A
function lm.unpack(AP, uplo, options) end
Array.unpack = lm.unpack

---A packed triangle as lines of text; of a large one, its corners.
---```lua
---print(lm.format_packed(lm.array { 1, 3, 4 }, "L")) --> 1 / 3 4
---```
---@param AP lumat.Array
---@param uplo lumat.Uplo
---@return string
function lm.format_packed(AP, uplo) end
Array.format_packed = lm.format_packed
