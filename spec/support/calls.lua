-- Valid calls of every family, as text, for the tests that spoil their arguments or fail their allocations.
local lm = require "lumat"

local calls = {}

-- Each use of one of these names makes a new value.
calls.operands = {
  A = "lm.array { { 4, 1, 0 }, { 1, 3, 1 }, { 0, 1, 5 } }",
  Z = "A:astype 'c128'",
  tall = "lm.array { { 1, 2 }, { 3, 5 }, { 4, 1 } }",
  batch = "lm.stack { A, A + 1 }",
  home = "batch:to 'cpu'",
  large = "lm.eye(40) + 0.5",
  x = "lm.array { 1, 2, 3 }",
  X = "lm.stack { x, -x }",
  packed = "lm.array { 4, 1, 3, 0, 1, 5 }",
  scalar = "lm.full({}, 2)",
  places = "lm.array({ 1, 3, 3 }, { dtype = 'i32' })",
  pivots = "lm.array({ 1, 2, 3 }, { dtype = 'i32' })",
  sizes = "lm.array({ 2, 3 }, { dtype = 'i32' })",
  list = "{ A, A:slice({ 1, 2 }, { 1, 2 }), A.T }",
  vectors = "{ x, x:slice { 1, 2 }, x }",
  S = "lm.sparse(A)",
  T = "lm.sparse.coo({ 1, 3 }, { 3, 1 }, { 2, 7 }, { 3, 3 }, { format = 'csc' })",
  twice = "function(a) return a * 2 end",
  -- A step that shrinks a vector of its own, and tells whether it is still long.
  shrink = "(function(v) return function() return lm.gt(lm.mul(v, 0.5, { out = v }):norm(), 1) end end)(x)",
}

calls.helpers = {
  lm = lm,
  -- Saves a file in the current folder, and gives its name.
  saved = function(name, ...) return name, lm.save(name, ...) end,
}

local scope, makers = {}, {}
setmetatable(scope, {
  __index = function(_, name)
    if calls.operands[name] then
      makers[name] = makers[name] or calls.compile(calls.operands[name])
      return makers[name]()
    end
    return calls.helpers[name] or _G[name]
  end,
})

-- A function that evaluates the text. Its errors start with "call:1:".
function calls.compile(text)
  return assert(load("local function all(...) return ... end return all(" .. text .. ")", "=call", "t", scope))
end

-- The function's text, and a list of its arguments' texts.
function calls.split(text)
  local callee, inside = text:match "^(.-)(%b())$"
  local function hide(group) return (group:gsub(",", "\0")) end
  local arguments = {}
  for argument in inside:sub(2, -2):gsub("%b()", hide):gsub("%b{}", hide):gmatch "[^, ][^,]*" do
    arguments[#arguments + 1] = argument:gsub("%z", ",")
  end
  return callee, arguments
end

-- A function that makes the call on given operands, and one that makes new operands.
function calls.apart(text)
  local callee, arguments = calls.split(text)
  local call = calls.compile(("function(...) return select(1, %s(...)) end"):format(callee))()
  return call, calls.compile(table.concat(arguments, ", "))
end

calls.valid = {}
for line in ([[
lm.array({ { 1, 2 }, { 3, 4 } }); lm.array(A, { dtype = 'f32' }); lm.zeros({ 2, 3 }); lm.ones(3); lm.full({ 2, 3 }, 7)
lm.eye(3, 4); lm.range(1, 9, 2); lm.linspace(0, 1, 5); lm.random({ 2, 3 }, { seed = 1 }); lm.randn(3, { seed = 1 })
lm.stack({ A, A.T }); lm.concat({ A, tall }, { axis = 2 }); lm.diag(x, 1); lm.tril(A, 1); lm.make_diagonally_dominant(A)
lm.totable(A.T); lm.item(scalar); lm.get(A, 1, 2); lm.at(A, 1, 2); lm.slice(A, { 1, 3, 2 }, 2); lm.permute(A, 2, 1)
lm.reshape(A.T, 9, 1); lm.reshape(A, { -1 }); lm.expand(x, 2, 3); lm.unsqueeze(A, 1); lm.squeeze(A); lm.diagonal(A, 1)
lm.set(A, 1, { 7, 8, 9 }); lm.assign(A, x); lm.fill(A, scalar); lm.copy(A.T); lm.astype(A, 'i32'); lm.to(A.T, 'cpu')
lm.take(A, places); lm.take(A, { 2, 1 }); lm.scatter_add(x, places, x); tostring(batch); tostring(S)
lm.add(A, x); lm.mul(A, 2, { out = A }); lm.where(A:gt(1), A, 0); lm.broadcast(twice, A); lm.pow(places, 2)
lm.sum(A); lm.mean(A, { axis = 1 }); lm.max(batch, { axis = { 1, 3 } }); lm.argmin(A); lm.norm(A); lm.cumsum(x)
lm.var(A); lm.std(A:astype "f16", { axis = 1, ddof = 1 })
lm.var(A); lm.std(batch, { axis = 1 })
lm.dot(x, x); lm.allclose(A, A); lm.trace(batch); lm.all(A); lm.assert(scalar:gt(1), 'small')
lm.matmul(A, tall); lm.matmul(batch, A); lm.matmul(list, list); lm.matmul(batch, batch, { sizes = sizes })
lm.matmul(large, large); lm.matmul(Z.H, A); lm.matvec(batch, X); lm.matvec(list, vectors)
lm.blas.gemm('N', 'T', 1, A, A, scalar, A); lm.blas.gemm('N', 'N', 1, list, list, 1, list)
lm.blas.gemv('T', 1, A, x, 0, x); lm.blas.axpy(2, x, x); lm.blas.scal(scalar, x); lm.blas.copy(x, x); lm.blas.swap(x, x)
lm.blas.rot(x, x, 0.6, 0.8); lm.blas.dotc(x, x); lm.blas.nrm2(x); lm.blas.asum(x); lm.blas.iamax(x)
lm.blas.ger(1, x, x, A); lm.blas.symv('U', 1, A, x, 0, x); lm.blas.trsv('L', 'N', 'N', A, x)
lm.blas.syrk('U', 'N', 1, tall, 0, A); lm.blas.trsm('L', 'U', 'N', 'N', 1, A, tall); lm.blas.spr('U', 1, x, packed)
lm.blas.spmv('U', 1, packed, x, 0, x); lm.blas.tpsv('U', 'N', 'N', packed, x); lm.blas.hpmv('U', 1, packed, x, 0, x)
lm.pack(A, 'U'); lm.unpack(packed, 'L'); lm.format_packed(packed, 'U')
lm.solve(A, x); lm.solve(batch, X); lm.solve(A, batch); lm.solve(Z, x, { trans = 'C' }); lm.solve(large, large)
lm.solve(list, vectors); lm.solve(batch, X, { sizes = sizes }); lm.solve(A, x, { assume = 'spd' })
lm.solve(lm.stack { large, large }, lm.ones { 2, 40 }, { sizes = { 40, 7 } }); lm.lu(A):solve(x)
lm.lu(batch); lm.lu(list); lm.lu(batch, { sizes = sizes }):solve(X); lm.inv(batch); lm.inv(list); lm.det(batch)
lm.slogdet(list); lm.lapack.getrf(batch); lm.lapack.getrs('N', A, pivots, x); lm.lapack.getri(A, pivots)
lm.cholesky(batch); lm.cholesky(list); lm.cholesky(batch, { sizes = sizes }); lm.cholesky_solve(A, x)
lm.solve_triangular(batch, X); lm.lapack.potrf('L', A); lm.lapack.potrs('U', A, x)
lm.qr(tall); lm.qr(list); lm.lstsq(tall, x); lm.lstsq(tall.T, tall[1]); lm.lstsq(batch, X, { rcond = 1e-9 })
lm.expm(batch); lm.expm(list); lm.eigh(batch); lm.eigvalsh(list); lm.svd(tall); lm.svdvals(large); lm.pinv(tall.T)
lm.sparse(A); lm.sparse.coo({ 1, 3, 3 }, places, x, { 3, 3 }); lm.sparse.csr({ 1, 2, 4 }, { 1, 3, 2 }, x, { 2, 3 })
lm.sparse.csc({ 1, 2, 4 }, pivots, x, { 3, 2 }); lm.sparse.pattern(places, places, { 3, 3 }); lm.sparse.eye(3)
lm.sparse.diags({ 1, 2 }, { 0, 1 }, { 3, 3 }); lm.sparse.random({ 9, 9 }, 0.3, { seed = 1 }); lm.sparse.kron(S, T)
lm.triplets(S); lm.todense(T); lm.tocsr(T); lm.tocsc(S); lm.prune(S); lm.diagonal_blocks(S, 2); lm.copy(S)
lm.astype(S, 'f32'); lm.to(S, 'cpu'); lm.get(S, 1, 2); lm.slice(S, { 1, 2 }, { 2, 3 }); lm.diagonal(S, 1); lm.triu(S, 1)
lm.sum(S, { axis = 1 }); lm.max(T); lm.norm(S); lm.trace(S); lm.allclose(S, T); lm.add(S, T); lm.mul(S, x); lm.cos(S)
lm.add(S, T, { out = S }); lm.broadcast(twice, S); lm.matmul(S, x); lm.matmul(tall.T, T); lm.matmul(S, T)
lm.blas.gemm('T', 'N', 2, S, A, 1, A); lm.solve_triangular(S, x); lm.incomplete_lu(S)
lm.cg(S, x); lm.bicgstab(A, x); lm.gmres(S, x, { restart = 2, history = true }); lm.cg(twice, x)
lm.gmres(S, x, { precond = lm.precond.ilu0(S) }); lm.precond.jacobi(S)(x); lm.precond.block_jacobi(S, 2)(x)
lm.precond.block_jacobi(A, 2); lm.precond.ilu0(A); lm.precond.jacobi(A); lm.lasso(tall, x, { alpha = 0.1 })
lm.loop(shrink, { max = 9 }); lm.record(shrink)(); lm.record(function() return lm.inv(lm.eye(3) * 2) end)()
lm.pointer_mode('device', lm.sum, A); lm.chunked(lm.inv, home, { size = 1 }); lm.chunked(twice, saved('a.npy', batch))
lm.chunked(twice, home, { size = 1, out = 'b.npy' }); lm.save('b.npy', A); lm.save('b.npz', { A = A, x = x })
lm.save('b.npz', S, { compress = true }); lm.save('b.mtx', A); lm.save('b.mtx.gz', S); lm.save('b.csv', tall)
lm.load(saved('a.npy', A.T), { dtype = 'f32' }); lm.load(saved('a.npz', { A = A })); lm.load(saved('a.npz', S))
lm.load(saved('a.csv', tall / 2, { decimal = ',' }))
lm.load(saved('a.mtx', A)); lm.load(saved('a.mtx.gz', T)); lm.load(saved('a.csv', tall, { names = { 'p', 'q' } }))
]]):gmatch "[^;%s][^;\n]*" do
  calls.valid[#calls.valid + 1] = line
end

return calls
