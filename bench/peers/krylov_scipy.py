"""SciPy's wall times for the cases of bench/suites/krylov.lua."""

import sys

try:
    import numpy
    from scipy.sparse.linalg import bicgstab, cg, gmres
except ImportError:
    sys.exit(0)
from solver_cases import poisson
from timing import seconds


def timed(solver, A, count):
    b = numpy.random.default_rng(1).uniform(-1, 1, A.shape[0])
    rounds = count // 20 if solver is gmres else count  # it counts restarts
    return seconds(lambda: solver(A, b, rtol=1e-30, maxiter=rounds), repeat=3)


for g, count in ((64, 200), (256, 200), (1024, 20)):
    print(f"SciPy cg {g}^2, per iteration\t{timed(cg, poisson(g), count) / count}")
A = poisson(256)
for solver in (cg, bicgstab, gmres):
    print(f"SciPy {solver.__name__} 256^2, a solve of 20\t{timed(solver, A, 20)}")
for solver in (bicgstab, gmres):
    print(f"SciPy {solver.__name__} 256^2, per iteration\t{timed(solver, A, 200) / 200}")
