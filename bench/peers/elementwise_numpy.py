"""NumPy's times for the CPU cases of bench/suites/elementwise.lua."""

import sys

from timing import seconds

try:
    import numpy as np
except ImportError:
    sys.exit(0)

SIDE = 2048
a, b, c = np.random.default_rng(1).uniform(-1, 1, (3, SIDE, SIDE)).astype(np.float32)
cases = {
    "a*b + exp(-c)*2": lambda: a * b + np.exp(-c) * 2,
    "a + b": lambda: a + b,
    "row + matrix": lambda: b[0] + a,
    "matrix + transposed": lambda: a + b.T,
    f"transposed copy f32 {SIDE}x{SIDE}": lambda: a.T.copy(),
}
for name, case in cases.items():
    print(f"{name}\t{seconds(case, repeat=7)}")
