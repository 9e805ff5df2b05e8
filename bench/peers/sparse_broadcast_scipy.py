"""SciPy's times for the CPU cases of bench/suites/sparse_broadcast.lua."""

import sys

from timing import seconds

try:
    import numpy
    import scipy.sparse
except ImportError:
    sys.exit(0)

CASES = [("1024^2 d=0.1", 1024, 110480, 1), ("2^20 rows x32", 2**16, 2**21, 1), ("2^20 rows skewed", 2**16, 2**21, 4)]
random = numpy.random.default_rng(1)


def matrix(n, count, skew):
    rows = (random.random(count) ** skew * n).astype(numpy.int32)
    cols = random.integers(n, size=count, dtype=numpy.int32)
    return scipy.sparse.csr_array((random.random(count, dtype=numpy.float32), (rows, cols)), shape=(n, n))


for name, n, count, skew in CASES:
    a, b, c = (matrix(n, count, skew) for _ in range(3))
    for work, case in {"A + B": lambda: a + b, "2A + B*C": lambda: 2 * a + b * c}.items():
        print(f"SciPy {work}, {name}\t{seconds(case, repeat=5)}")
