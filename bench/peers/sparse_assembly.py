"""CuPy's times for the GPU cases of bench/suites/sparse_assembly.lua."""

import sys
import warnings

from timing import seconds

warnings.simplefilter("ignore")

try:
    import cupy
    from cupyx.scipy import sparse
except ImportError:
    sys.exit(0)


def measure(name, n, count, skew):
    rows = (cupy.random.random(count) ** skew * n).astype("int32")
    cols = (cupy.random.random(count) * n).astype("int32")
    values = cupy.random.random(count, dtype="float32")

    def assemble():
        return sparse.coo_matrix((values, (rows, cols)), shape=(n, n)).tocsr()

    matrix = assemble()
    cases = {
        "triplets": assemble,
        "first tocsc": matrix.tocsc,
        "row sums": lambda: matrix.sum(axis=1),
    }
    for work, case in cases.items():
        print(f"CuPy {work}, {name}\t{seconds(case, cupy.cuda.runtime.deviceSynchronize, 3)}", flush=True)


measure("1024^2 d=0.1", 1024, 110480, 1)
measure("2^20 rows x32", 2**20, 2**25, 1)
measure("2^20 rows skewed", 2**20, 2**25, 4)
