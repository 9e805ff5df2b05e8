"""PyTorch's, CuPy's and JAX's wall times for batched factorisations, for bench/factorisation_peers.lua.

It prints "ready", and then answers each line "operation dtype count rows cols columns seconds" with a
line of "peer=seconds" words. `columns` counts right-hand sides, and `seconds` is the time to beat. A
peer that is missing, fails on the case or is far too slow gives no word.
"""

import functools
import os
import statistics
import sys
import timeit

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

try:
    import torch
except ImportError:
    sys.exit(0)
if not torch.cuda.is_available():
    sys.exit(0)

DTYPES = {"f32": torch.float32, "f64": torch.float64, "c64": torch.complex64, "c128": torch.complex128}
BUDGET = 0.05  # seconds for a peer's samples of one case
SAMPLE = 256  # members in the call that loads a peer's kernels
HOPELESS = 20  # times the time to beat; a peer that loops over members would take minutes


def operands(operation, dtype, count, rows, cols, columns):
    a = torch.randn(count, rows, cols, device="cuda", dtype=DTYPES[dtype])
    b = torch.randn(count, rows, columns, device="cuda", dtype=DTYPES[dtype])
    if operation == "eigh":
        return (a + a.mH,)
    if operation in ("cholesky", "spd_solve", "solve_triangular"):
        a = a + a.mH + 4 * rows * torch.eye(rows, device="cuda")
    if operation == "solve_triangular":
        a = a.tril()
    return (a, b) if operation in ("spd_solve", "solve_triangular", "lstsq") else (a,)


def pytorch():
    linalg = torch.linalg
    functions = {
        "cholesky": linalg.cholesky_ex,
        "spd_solve": lambda a, b: torch.cholesky_solve(b, linalg.cholesky_ex(a).L),
        "solve_triangular": lambda a, b: linalg.solve_triangular(a, b, upper=False),
        "svd": lambda a: linalg.svd(a, full_matrices=False),
    }
    functions |= {name: getattr(linalg, name) for name in ("qr", "lstsq", "eigh")}
    return functions, lambda tensor: tensor, lambda result: torch.cuda.synchronize()


def cupy_peer():
    import cupy
    import cupyx.lapack
    import cupyx.scipy.linalg

    linalg = cupy.linalg
    functions = {
        "spd_solve": cupyx.lapack.posv,
        "solve_triangular": lambda a, b: cupyx.scipy.linalg.solve_triangular(a, b, lower=True),
        "svd": lambda a: linalg.svd(a, full_matrices=False),
    }
    functions |= {name: getattr(linalg, name) for name in ("cholesky", "qr", "eigh")}
    return functions, cupy.from_dlpack, lambda result: torch.cuda.synchronize()


def jax_peer():
    import jax
    import jax.scipy.linalg

    jax.config.update("jax_enable_x64", True)
    linalg = jax.numpy.linalg
    functions = {
        "spd_solve": lambda a, b: jax.scipy.linalg.cho_solve((linalg.cholesky(a), True), b),
        "solve_triangular": lambda a, b: jax.scipy.linalg.solve_triangular(a, b, lower=True),
        "lstsq": jax.vmap(lambda a, b: linalg.lstsq(a, b)[0]),
        "svd": lambda a: linalg.svd(a, full_matrices=False),
    }
    functions |= {name: getattr(linalg, name) for name in ("cholesky", "qr", "eigh")}
    return {name: jax.jit(fn) for name, fn in functions.items()}, jax.numpy.from_dlpack, jax.block_until_ready


PEERS = {"PyTorch": functools.cache(pytorch), "CuPy": functools.cache(cupy_peer), "JAX": functools.cache(jax_peer)}


def seconds(peer, operation, tensors, to_beat):
    """The median of a few calls after a first one, or None if a sample shows that the peer cannot win."""
    functions, convert, wait = peer()
    if operation not in functions:
        return None

    def timer(count):
        arguments = [convert(tensor[:count]) for tensor in tensors]
        call = functools.partial(timeit.timeit, lambda: wait(functions[operation](*arguments)), number=1)
        call()
        return call

    count = len(tensors[0])
    sampled = timer(SAMPLE)()
    if sampled > to_beat:
        return None
    if sampled > 0.001 and (sampled - timer(SAMPLE // 2)()) * 2 * count / SAMPLE > HOPELESS * to_beat:
        return None
    call = timer(count)
    times = [call()]
    while sum(times) < BUDGET and len(times) < 21:
        times.append(call())
    return statistics.median_low(times)


def answer(operation, dtype, *numbers):
    tensors = operands(operation, dtype, *map(int, numbers[:-1]))
    torch.cuda.synchronize()
    for name, peer in PEERS.items():
        try:
            if time := seconds(peer, operation, tensors, float(numbers[-1])):
                yield f"{name}={time}"
        except Exception as problem:
            print(f"{name} fails on {operation} {tuple(tensors[0].shape)}: {type(problem).__name__}", file=sys.stderr)


print("ready", flush=True)
for line in sys.stdin:
    words = list(answer(*line.split()))
    torch.cuda.empty_cache()
    print(*words, flush=True)
