"""PyTorch's times for the GPU cases of bench/suites/elementwise.lua."""

import sys

from timing import seconds

try:
    import torch
except ImportError:
    sys.exit(0)
if not torch.cuda.is_available():
    sys.exit(0)

SIDE = 8192


def queued(case, calls):
    """The median time for each of several queued calls, with one wait after them."""

    def run():
        for _ in range(calls):
            case()

    return seconds(run, torch.cuda.synchronize) / calls


a, b, c = torch.rand(3, SIDE, SIDE, device="cuda") * 2 - 1
x, y, z = torch.rand(3, 1024, device="cuda")
cases = {
    "a*b + exp(-c)*2": (lambda: a * b + torch.exp(-c) * 2, 20),
    "a + b": (lambda: a + b, 20),
    "row + matrix": (lambda: b[0] + a, 20),
    "matrix + transposed": (lambda: a + b.T, 20),
    f"transposed copy f32 {SIDE}x{SIDE}": (lambda: a.T.contiguous(), 20),
    "queued a + b, 1024": (lambda: x + y, 2000),
    "queued a*b + exp(-c)*2, 1024": (lambda: x * y + torch.exp(-z) * 2, 2000),
}
for name, (case, calls) in cases.items():
    print(f"{name}\t{queued(case, calls)}")
