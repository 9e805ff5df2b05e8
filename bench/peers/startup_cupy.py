"""Prints the time from starting Python to CuPy's first solve, once its caches are warm."""
import subprocess
import sys
import time

SCRIPT = "import cupy; A = cupy.random.rand(9, 5, 5); cupy.linalg.solve(A, A).sum().item()"


def once() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
    return time.perf_counter() - start


once()
print(f"start\t{min(once(), once())}")
