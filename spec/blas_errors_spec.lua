local lm = require "lumat"
local checks = require "spec.support.checks"

describe("lm.blas", function()
  it("refuses bad input at the caller's line, and changes nothing", function()
    local x, y, long, A, wide = lm.ones { 2 }, lm.ones { 2 }, lm.ones { 3 }, lm.ones { 2, 2 }, lm.ones { 2, 3 }
    local z, Z = lm.ones({ 2 }, { dtype = "c128" }), lm.ones({ 2, 2 }, { dtype = "c128" })
    local ZP, stretched, freed = lm.ones({ 3 }, { dtype = "c128" }), lm.ones { 1 }:expand { 2 }, lm.ones { 2 }
    local i = lm.complex(0, 1)
    freed:free()
    for _, case in ipairs {
      { "y has shape (3), but x (2) needs (2)", "axpy", 1, x, long },
      { "y has type c128, but x has type f64", "axpy", 1, x, z },
      { "alpha is complex, but must be real", "axpy", i, x, y },
      { "alpha is complex, but must be real", "scal", z:at(1), x },
      { "alpha must be a number or a 0-d array, not an array of shape (2)", "scal", x, y },
      { "alpha must be a number or a 0-d array, not a boolean", "scal", true, y },
      { "alpha must be a number or a 0-d array, not '2'", "scal", "2", y },
      { "x has type i64, but needs f32, f64, c64 or c128", "scal", 2, lm.range(1, 2) },
      { "x has been freed", "copy", freed, y },
      { "y is an expanded view", "copy", x, stretched },
      { "y must be an array, not nil", "swap", x },
      { "c is complex, but must be real", "rot", z, z:copy(), i, 0 },
      { "x and y have an element in common", "rot", A[1], A.T[2], 0, 1 },
      { "x has shape (2, 2), but must be a vector", "nrm2", A },
      { "y has shape (3), but x (2) needs (2)", "dot", x, long },
      { "y has shape (2), but A (2, 3) needs (3)", "ger", 1, x, y, wide },
      { "A is an expanded view", "ger", 1, x, y, x:expand { 2, 2 } },
      { "uplo must be one of 'U', 'L', not 'upper'", "symv", "upper", 1, A, x, 0, y },
      { "A has shape (2, 3), but must be square", "symv", "U", 1, wide, x, 0, y },
      { "beta is complex, but must be real", "symv", "U", 1, A, x, i, y },
      { "trans must be one of 'N', 'T', 'C'", "trsv", "U", "H", "N", A, x },
      { "diag must be one of 'N', 'U'", "trsv", "U", "N", true, A, x },
      { "x is an expanded view", "trsv", "U", "N", "N", A, stretched },
      { "C has shape (2, 2), but A (2, 3) needs (3, 3)", "syrk", "U", "T", 1, wide, 0, A },
      { "trans must be 'N' or 'T' for a complex A", "syrk", "U", "C", 1, Z, 0, Z },
      { "side must be one of 'L', 'R'", "trsm", "U", "U", "N", "N", 1, A, wide },
      { "B has shape (2, 3), but A (2, 2) needs (2, 2)", "trsm", "R", "U", "N", "N", 1, A, wide },
      { "B has shape (2), but must be a matrix", "trsm", "L", "U", "N", "N", 1, A, x },
      { "AP has shape (2), but a packed triangle has n(n+1)/2 elements", "spr", "U", 1, x, y },
      { "x has shape (3), but AP (3) needs (2)", "tpsv", "U", "N", "N", long, long },
      { "alpha is complex, but must be real", "hpr", "U", i, z, ZP },
      { "takes at most 3 arguments", "axpy", 1, x, y, 1 },
    } do
      local message = ("blas.%s: %s"):format(case[2], case[1])
      checks.raises(function() lm.blas[case[2]](unpack(case, 3)) end, "blas_errors_spec.lua:", message)
    end
    for _, array in ipairs { x, y, long, A, wide, z, Z, ZP } do
      assert.is_true(lm.all(lm.eq(array, 1)))
    end
  end)

  it("refuses what is not a packed triangle or a square", function()
    local AP = lm.ones { 3 }
    checks.raises(function() lm.pack(lm.ones { 2, 3 }, "U") end, "pack: A has shape (2, 3)", "square")
    checks.raises(function() lm.pack(AP, "U") end, "pack: A has shape (3)")
    checks.raises(function() lm.unpack(lm.ones { 4 }, "U") end, "unpack: AP has shape (4)")
    checks.raises(function() lm.unpack(lm.ones {}, "U") end, "unpack: AP has shape ()")
    checks.raises(function() lm.pack(lm.ones({ 1 }):expand { 2 ^ 24, 2 ^ 24 }, "U") end, "pack: out of memory")
    checks.raises(function() lm.unpack(AP) end, "unpack: uplo must be one of")
    checks.raises(function() lm.unpack(AP, "U", { fill = "ones" }) end, "unpack: fill must be one of")
    checks.raises(function() lm.unpack(AP, "U", { mirror = true }) end, "unpack: ", "mirror")
    checks.raises(function() lm.format_packed(lm.ones { 2, 3 }, "U") end, "format_packed: AP must be a vector")
  end)

  if checks.on_gpu then
    it("refuses operands and scalars on two devices", function()
      local x, A, far = lm.ones { 2 }, lm.ones { 2, 2 }, lm.ones({ 2 }, { device = "cpu" })
      checks.raises(function() lm.blas.axpy(1, x, far) end, "blas.axpy: y is on cpu")
      checks.raises(function() lm.blas.scal(far:at(1), x) end, "blas.scal: alpha is on cpu")
      checks.raises(function() lm.blas.symv("U", 1, A, x, far:at(1), x) end, "blas.symv: beta is on cpu")
    end)
  end
end)
