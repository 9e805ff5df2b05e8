"""CuPy's and PyTorch's wall times for 2A + B*C, on matrices drawn as in bench/sparse_cases.lua."""

import sys
import warnings

from timing import seconds

warnings.simplefilter("ignore")  # PyTorch calls its CSR tensors a beta

try:
    import cupy
    import cupyx.scipy.sparse
    import torch
except ImportError:
    sys.exit(0)
if not torch.cuda.is_available():
    sys.exit(0)

CASES = [("1024^2 d=0.1", 1024, 110480, 1), ("2^20 rows x32", 2**20, 2**25, 1), ("2^20 rows skewed", 2**20, 2**25, 4)]


def random_parts(n, count, skew):
    """The values, columns and row starts of a CSR matrix."""
    rows = (torch.rand(count, device="cuda", dtype=torch.float64) ** skew * n).long()
    keys = torch.unique(rows * n + torch.randint(n, (count,), device="cuda"))
    starts = torch.searchsorted(keys, torch.arange(n + 1, device="cuda") * n)
    return torch.rand(len(keys), device="cuda"), (keys % n).int(), starts.int()


def cupy_matrix(n, parts):
    matrix = cupyx.scipy.sparse.csr_matrix(tuple(map(cupy.from_dlpack, parts)), shape=(n, n))
    matrix.has_canonical_format = True
    return matrix


for name, n, count, skew in CASES:
    operands = [random_parts(n, count, skew) for _ in range(3)]
    wait, repeat = torch.cuda.synchronize, 51 if n == 1024 else 3
    a, b, c = (cupy_matrix(n, parts) for parts in operands)
    print(f"CuPy 2A + B*C, {name}\t{seconds(lambda: 2 * a + b.multiply(c), wait, repeat)}", flush=True)
    if n == 1024:  # PyTorch 2.11 ends the process on the large matrices
        a, b, c = (torch.sparse_csr_tensor(*reversed(parts), (n, n)) for parts in operands)
        print(f"PyTorch 2A + B*C, {name}\t{seconds(lambda: a * 2 + b * c, wait, repeat)}", flush=True)
