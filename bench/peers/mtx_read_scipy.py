"""SciPy's times for the file of bench/suites/mtx_read.lua, which is named on the command line."""

import sys

from timing import seconds

try:
    from scipy.io import mmread
except ImportError:
    sys.exit(0)

path = sys.argv[1]
for name, case in {"mmread": lambda: mmread(path), "mmread, tocsr": lambda: mmread(path).tocsr()}.items():
    print(f"{name}\t{seconds(case, repeat=3)}")
