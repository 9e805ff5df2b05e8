"""CuPy's, PyTorch's and JAX's wall times for the cases of bench/suites/krylov.lua. PyTorch's graph
has a fixed number of iterations, with no convergence test."""

import os
import sys

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
try:
    import cupy
    import cupyx.scipy.sparse.linalg
    import torch
except ImportError:
    sys.exit(0)
if not torch.cuda.is_available():
    sys.exit(0)
from solver_cases import captured, poisson
from timing import seconds

ITERATIONS = 200


def report(case, work, per=1):
    print(f"{case}\t{seconds(work, torch.cuda.synchronize, 3) / per}", flush=True)


def torch_cg(A, b):
    x, r, p, rho = torch.zeros_like(b), b.clone(), b.clone(), b @ b
    for _ in range(ITERATIONS):
        q = A @ p
        alpha = rho / (p @ q)
        x.addcmul_(p, alpha)
        r.addcmul_(q, alpha, value=-1)
        previous, rho = rho, r @ r
        p = torch.addcmul(r, p, rho / previous)


def time_jax(case, A, b):
    try:
        import jax
        from jax.experimental import sparse
    except ImportError:
        return
    jax.config.update("jax_enable_x64", True)
    matrix = sparse.CSR(tuple(map(jax.numpy.asarray, (A.data, A.indices, A.indptr))), shape=A.shape)
    vector = jax.numpy.asarray(b.get())
    solve = jax.jit(lambda M, v: jax.scipy.sparse.linalg.cg(lambda u: M @ u, v, tol=1e-30, maxiter=ITERATIONS)[0])
    report(f"JAX {case}", lambda: solve(matrix, vector).block_until_ready(), ITERATIONS)


linalg = cupyx.scipy.sparse.linalg
for g in (256, 2048):
    host = poisson(g)
    A, b = cupyx.scipy.sparse.csr_matrix(host), cupy.random.uniform(-1, 1, g * g)
    case = f"cg {g}^2, per iteration"
    report(f"CuPy {case}", lambda: linalg.cg(A, b, rtol=1e-30, maxiter=ITERATIONS), ITERATIONS)
    if g == 256:
        for solver in (linalg.cg, linalg.gmres):
            report(f"CuPy {solver.__name__} 256^2, a solve of 20", lambda: solver(A, b, rtol=1e-30, maxiter=20))
        report("CuPy gmres 256^2, per iteration", lambda: linalg.gmres(A, b, rtol=1e-30, maxiter=ITERATIONS), ITERATIONS)
    matrix = torch.sparse_csr_tensor(*map(torch.from_dlpack, (A.indptr, A.indices, A.data)), A.shape)
    vector = torch.from_dlpack(b)
    report(f"PyTorch graph {case}", captured(lambda: torch_cg(matrix, vector)), ITERATIONS)
    time_jax(case, host, b)
