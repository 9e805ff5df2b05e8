"""Solves PyTorch's tensors in Lua, through ctypes and DLPack, with no copy either way.

    python3 torch_dlpack.py [path of liblumat.so]

It needs PyTorch 2.9 or later, for DLPack 1.x.
"""
import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p, py_object

import torch

SCRIPT = b"""
local lm = require "lumat"
function solve(A, b) return A:solve(b, {check = false}), A.T end
function negate(x) x:assign(-x) end
"""
LUMAT_ARRAY = 5
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"


class Options(ctypes.Structure):
    """The first fields of lumat_options; `size` tells the library that the rest are missing."""

    _fields_ = [("size", c_size_t), ("device", c_char_p), ("stream", c_void_p), ("memory_limit", c_uint64)]


class Value(ctypes.Structure):
    class Content(ctypes.Union):
        _fields_ = [("array", c_void_p), ("parts", c_double * 2)]

    _fields_ = [("type", c_int), ("content", Content)]


def declare(function, result, *arguments):
    function.restype, function.argtypes = result, arguments


# PyDLL keeps Python's lock, which PyTorch's deleters need.
library = ctypes.PyDLL(sys.argv[1] if len(sys.argv) > 1 else "liblumat.so.0")
declare(library.lumat_open, c_void_p, POINTER(Options))
declare(library.lumat_close, None, c_void_p)
declare(library.lumat_error, c_char_p, c_void_p)
declare(library.lumat_run_string, c_int, c_void_p, c_char_p)
declare(library.lumat_call, c_int, c_void_p, c_char_p, POINTER(Value), c_int, POINTER(Value), c_int)
declare(library.lumat_release, None, c_void_p)
declare(library.lumat_from_dlpack, c_int, c_void_p, c_void_p, POINTER(c_void_p))
declare(library.lumat_to_dlpack, c_int, c_void_p, c_void_p, c_void_p, POINTER(c_void_p))
python = ctypes.pythonapi
declare(python.PyCapsule_GetPointer, c_void_p, py_object, c_char_p)
declare(python.PyCapsule_SetName, c_int, py_object, c_char_p)
declare(python.PyCapsule_New, py_object, c_void_p, c_char_p, c_void_p)


class Context:
    """Runs Lua functions of tensors on PyTorch's current stream."""

    def __init__(self, device):
        self.on_card = device.type == "cuda"
        self.stream = torch.cuda.current_stream().cuda_stream if self.on_card else 0
        options = Options(ctypes.sizeof(Options), str(device).encode(), self.stream)
        self.handle = library.lumat_open(byref(options))
        self.check(library.lumat_run_string(self.handle, SCRIPT))

    def check(self, status):
        if status != 0:
            raise RuntimeError(library.lumat_error(self.handle).decode())

    def borrow(self, tensor):
        # DLPack calls the legacy default stream 1.
        capsule = tensor.__dlpack__(stream=(self.stream or 1) if self.on_card else None, max_version=(1, 0))
        array = c_void_p()
        self.check(library.lumat_from_dlpack(self.handle, python.PyCapsule_GetPointer(capsule, FRESH), byref(array)))
        python.PyCapsule_SetName(capsule, USED)
        return Value(LUMAT_ARRAY, Value.Content(array.value))

    def to_tensor(self, value):
        tensor = c_void_p()
        self.check(library.lumat_to_dlpack(self.handle, value.content.array, self.stream, byref(tensor)))
        return torch.from_dlpack(python.PyCapsule_New(tensor, FRESH, None))

    def call(self, name, tensors, result_count):
        arguments, results = (Value * len(tensors))(), (Value * result_count)()
        try:
            for i, tensor in enumerate(tensors):
                arguments[i] = self.borrow(tensor)
            self.check(library.lumat_call(self.handle, name, arguments, len(tensors), results, result_count))
            return [self.to_tensor(result) for result in results]
        finally:
            for value in [*arguments, *results]:
                if value.type == LUMAT_ARRAY:
                    library.lumat_release(value.content.array)

    def close(self):
        library.lumat_close(self.handle)


def compare(device):
    context = Context(device)
    A = torch.randn(100_000, 8, 8, device=device) + 16 * torch.eye(8, device=device)
    b = torch.randn(100_000, 17, device=device)[:, 1::2]  # any view will do
    x, transposed = context.call(b"solve", [A, b], 2)
    assert transposed.data_ptr() == A.data_ptr() and transposed.stride() == A.mT.stride(), "A was copied"
    expected = torch.linalg.solve(A.double(), b.double().unsqueeze(-1)).squeeze(-1)
    context.call(b"negate", [expected], 0)
    context.close()  # x outlasts it
    error = (x + expected).abs().max().item()
    print(f"{len(x)} systems on {x.device}, stream {context.stream:#x}: within {error:.1e} of torch.linalg.solve")
    assert error < 1e-5


torch.manual_seed(1)
compare(torch.device("cpu"))
if torch.cuda.is_available():
    compare(torch.device("cuda:0"))
    with torch.cuda.stream(torch.cuda.Stream()):
        compare(torch.device("cuda:0"))
