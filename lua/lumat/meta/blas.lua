---@meta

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
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array y
function blas.axpy(alpha, x, y) end

---Multiplies x by alpha.
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@return lumat.Array x
function blas.scal(alpha, x) end

---Copies x into y, which has the same shape.
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array y
function blas.copy(x, y) end

---Exchanges the elements of two vectors.
---@param x lumat.Array
---@param y lumat.Array
---@return lumat.Array x
---@return lumat.Array y
function blas.swap(x, y) end

---Rotates two vectors: x, y = c x + s y, c y - conj(s) x, with a real c.
---@param x lumat.Array
---@param y lumat.Array
---@param c lumat.Coefficient
---@param s lumat.Coefficient
---@return lumat.Array x
---@return lumat.Array y
function blas.rot(x, y, c, s) end

---The sum of the products, with no conjugation; a 0-d array in device mode.
---@param x lumat.Array
---@param y lumat.Array
---@return number|lumat.Complex|lumat.Array
function blas.dot(x, y) end

---The sum of the products of conj(x) and y; a 0-d array in device mode.
---@param x lumat.Array
---@param y lumat.Array
---@return number|lumat.Complex|lumat.Array
function blas.dotc(x, y) end

---The 2-norm of a vector; a 0-d array in device mode.
---@param x lumat.Array
---@return number|lumat.Array
function blas.nrm2(x) end

---The sum of |re| + |im| over a vector; a 0-d array in device mode.
---@param x lumat.Array
---@return number|lumat.Array
function blas.asum(x) end

---The first index of the largest |re| + |im|, or 0 for an empty vector; a 0-d array in device mode.
---@param x lumat.Array
---@return integer|lumat.Array
function blas.iamax(x) end

---Adds alpha x y^T to A.
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@param A lumat.Array
---@return lumat.Array A
function blas.ger(alpha, x, y, A) end

---Adds alpha x y^H to A.
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param y lumat.Array
---@param A lumat.Array
---@return lumat.Array A
function blas.gerc(alpha, x, y, A) end

---y = alpha A x + beta y, for the symmetric matrix that one triangle of A stands for.
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.symv(uplo, alpha, A, x, beta, y) end

---Overwrites x with the solution of op(A) z = x, for one triangle of A.
---@param uplo lumat.Uplo
---@param trans "N"|"T"|"C"
---@param diag lumat.Diag
---@param A lumat.Array
---@param x lumat.Array
---@return lumat.Array x
function blas.trsv(uplo, trans, diag, A, x) end

---C = alpha op(A) op(A)^T + beta C, in one triangle of C.
---@param uplo lumat.Uplo
---@param trans "N"|"T"|"C"
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param beta lumat.Coefficient
---@param C lumat.Array
---@return lumat.Array C
function blas.syrk(uplo, trans, alpha, A, beta, C) end

---Overwrites B with the solution of op(A) X = alpha B, or of X op(A) = alpha B, for one triangle of A.
---@param side "L"|"R"
---@param uplo lumat.Uplo
---@param trans "N"|"T"|"C"
---@param diag lumat.Diag
---@param alpha lumat.Coefficient
---@param A lumat.Array
---@param B lumat.Array
---@return lumat.Array B
function blas.trsm(side, uplo, trans, diag, alpha, A, B) end

---y = alpha A x + beta y, for a packed symmetric matrix.
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param AP lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.spmv(uplo, alpha, AP, x, beta, y) end

---y = alpha A x + beta y, for a packed Hermitian matrix.
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param AP lumat.Array
---@param x lumat.Array
---@param beta lumat.Coefficient
---@param y lumat.Array
---@return lumat.Array y
function blas.hpmv(uplo, alpha, AP, x, beta, y) end

---Adds alpha x x^T to a packed symmetric matrix.
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param AP lumat.Array
---@return lumat.Array AP
function blas.spr(uplo, alpha, x, AP) end

---Adds alpha x x^H, with a real alpha, to a packed Hermitian matrix.
---@param uplo lumat.Uplo
---@param alpha lumat.Coefficient
---@param x lumat.Array
---@param AP lumat.Array
---@return lumat.Array AP
function blas.hpr(uplo, alpha, x, AP) end

---Overwrites x with the solution of op(A) z = x, for a packed triangle.
---@param uplo lumat.Uplo
---@param trans "N"|"T"|"C"
---@param diag lumat.Diag
---@param AP lumat.Array
---@param x lumat.Array
---@return lumat.Array x
function blas.tpsv(uplo, trans, diag, AP, x) end

---One triangle of each square matrix as a vector, column after column.
---@param A lumat.Array
---@param uplo lumat.Uplo
---@return lumat.Array AP
function lm.pack(A, uplo) end
Array.pack = lm.pack

---The matrices of packed triangles.
---@param AP lumat.Array
---@param uplo lumat.Uplo
---@param options? lumat.UnpackOptions
---@return lumat.Array A
function lm.unpack(AP, uplo, options) end
Array.unpack = lm.unpack

---A packed triangle as lines of text; of a large one, its corners.
---@param AP lumat.Array
---@param uplo lumat.Uplo
---@return string
function lm.format_packed(AP, uplo) end
Array.format_packed = lm.format_packed
