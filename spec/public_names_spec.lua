-- What later releases must keep. Add a new name here; taking one away breaks users' programs.
local public_names = require "spec.support.public"
local system = require "spec.support.system"

local ELEMENTWISE = [[
  abs acos acosh add angle asin asinh atan atan2 atanh band bnot bor bxor cbrt ceil clip conj copysign cos cosh
  deg2rad div divide eq erf erfc exp exp2 expm1 floor floor_divide fmax fmin fmod ge gt hypot imag isfinite isinf
  isnan land le lnot log log10 log1p log2 logaddexp lor lshift lt lxor maximum minimum mod mul multiply ne neg
  negative pow power rad2deg real reciprocal remainder round rshift sign signbit sin sinh sqrt square sub subtract
  tan tanh trunc where
]]

local LUA_NAMES = {
  Array = ELEMENTWISE .. [[
    H T all allclose any argmax argmin assert assign astype at bicgstab cg cholesky cholesky_solve copy cumsum det
    device diag diagonal dot dtype eigh eigvalsh expand expm fill format_packed free get gmres heatmap inv item
    lasso lstsq lu make_diagonally_dominant matmul matvec max mean min ndim norm pack permute pinv plot prod qr
    reshape scatter_add set shape size slice slogdet solve solve_triangular spy squeeze std strides sum svd svdvals
    take to totable trace tril triu unpack unsqueeze var
  ]],
  Factors = "solve",
  Sparse = ELEMENTWISE .. [[
    H T all allclose any argmax argmin astype bicgstab cg copy device diagonal diagonal_blocks dtype format free get
    gmres heatmap incomplete_lu matmul matvec max mean min ndim nnz norm prod prune shape slice
    solve_triangular spy sum to tocsc tocsr todense trace tril triplets triu values
  ]],
  lm = ELEMENTWISE .. [[
    all allclose any argmax argmin array assert assign astype at bicgstab blas broadcast cg cholesky cholesky_solve
    chunked complex concat copy cumsum det device diag diagonal diagonal_blocks dist dot dtype eigh eigvalsh empty
    expand expm eye fill format_packed free full get gmres heatmap help incomplete_lu info inv is_array is_recording
    is_sparse item lapack lasso linspace load loop lstsq lu make_diagonally_dominant matmul matvec max mean min norm
    ones pack permute pinned pinv plot pointer_mode precond prod prune qr randn random range record reshape save
    scatter_add seed set set_device slice slogdet solve solve_triangular sparse spy squeeze stack stats std sum svd
    svdvals sync take time to tocsc tocsr todense totable trace tril triplets triu unpack unsqueeze var zeros
  ]],
  ["lm.blas"] = [[
    asum axpy copy dot dotc gemm gemv ger gerc hpmv hpr iamax nrm2 rot scal spmv spr swap symv syrk tpsv trsm trsv
  ]],
  ["lm.dist"] = "allreduce barrier bcast gather load rank save scatter share size sparse stats",
  ["lm.lapack"] = "getrf getri getrs potrf potrs",
  ["lm.precond"] = "block_jacobi ilu0 jacobi",
  ["lm.sparse"] = "coo csc csr diags eye kron pattern random",
}

local C_SYMBOLS = [[
  luaopen_lumat lumat_borrow lumat_call lumat_close lumat_collect lumat_describe lumat_error lumat_from_dlpack
  lumat_get lumat_interrupt lumat_join lumat_open lumat_push lumat_read lumat_release lumat_run_file lumat_run_string
  lumat_split lumat_sync lumat_to_dlpack lumat_version
]]

local FLAGS = "-e -i - -- --device --info --profile --version --help"
local SHORT_FLAGS = { ["-v"] = "--version", ["-h"] = "--help" }

local function assert_same_words(listed, found)
  local unmatched = {}
  for word in listed:gmatch "%S+" do
    unmatched[word] = "is gone"
  end
  for word in found:gmatch "%S+" do
    unmatched[word] = not unmatched[word] and "is not listed" or nil
  end
  assert.same({}, unmatched)
end

describe("the public interface", function()
  local folder
  before_each(function() folder = system.folder() end)
  after_each(function() folder:remove() end)

  it("has the listed Lua names", function()
    local listed = ""
    for holder, names in pairs(LUA_NAMES) do
      listed = listed .. " " .. names:gsub("%S+", holder .. ".%0")
    end
    assert_same_words(listed, table.concat(public_names(), " "))
  end)

  local has_nm = os.execute "command -v nm >/dev/null" == 0
  local run = has_nm and it or pending
  run("exports the listed C symbols", function()
    local library = system.read "/proc/self/maps":match " (/[^\n]*/liblumat%.so[^\n]*)"
    local result = folder:shell("nm --dynamic --defined-only " .. system.quote(library))
    assert_same_words(C_SYMBOLS, (result.output:gsub("%x+ %a ", "")))
  end)

  it("names the listed flags in its usage", function()
    local found = ""
    for flag in folder:lumat("--help").output:gmatch "\n  (%-%S*)" do
      found = found .. " " .. flag
    end
    assert_same_words(FLAGS, found)
  end)

  it("accepts each listed flag", function()
    local values = { ["-e"] = "x = 1", ["--device"] = "cpu" }
    for flag in FLAGS:gmatch "%S+" do
      assert.equal(0, folder:lumat("--device", "cpu", flag, values[flag]).status, flag)
    end
    for short, long in pairs(SHORT_FLAGS) do
      assert.same(folder:lumat(long), folder:lumat(short))
    end
  end)
end)
