"""Seconds for each coordinate of bench/suites/lasso.lua's problem: of PyTorch's captured sweep with the
argument "gpu", and of scikit-learn with "cpu"."""

import sys

from solver_cases import captured
from timing import seconds

ROWS, COLUMNS, ALPHA = 100000, 200, 1e-3


def time_torch():
    import torch

    columns = torch.randn(COLUMNS, ROWS, device="cuda") + torch.randn(ROWS, device="cuda")
    r = torch.randn(COLUMNS, device="cuda") @ columns + torch.randn(ROWS, device="cuda")
    w, squares = torch.zeros(COLUMNS, device="cuda"), (columns * columns).sum(1)

    def sweep():
        for j, column in enumerate(columns):
            new = torch.nn.functional.softshrink(column @ r + squares[j] * w[j], ROWS * ALPHA) / squares[j]
            r.addcmul_(column, w[j] - new)
            w[j] = new

    print(f"sweep\t{seconds(captured(sweep), torch.cuda.synchronize, 21) / COLUMNS}")


def time_scikit_learn():
    import numpy
    from sklearn.linear_model import Lasso

    def normal(*shape):
        return generator.standard_normal(shape, dtype="float32")

    generator = numpy.random.default_rng(1)
    X = normal(ROWS, COLUMNS) + normal(ROWS, 1)
    y = X @ normal(COLUMNS) + normal(ROWS)
    short, long = (seconds(lambda: Lasso(ALPHA, tol=0, max_iter=n).fit(X, y), repeat=3) for n in (2, 20))
    print(f"sweep\t{(long - short) / 18 / COLUMNS}\nfit\t{long / 20 / COLUMNS}")


try:
    time_torch() if sys.argv[1] == "gpu" else time_scikit_learn()
except ImportError:
    pass
