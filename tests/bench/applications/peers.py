"""Usage: peers.py

Times matmul and vector add in f32 on each peer, and on {matmul,vector_add}_{naive,tuned}.so in the current folder.
A time is the wall clock over calls made back to back from Python, up to the device's finish. The data is already on the
device, and the result is checked first. It needs only the standard library.
"""

import ctypes
import importlib
import math
import random
import statistics
import sys
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

ROUNDS, ROUND_SECONDS, CHECKED_ELEMENTS = 7, 0.05, 100


class Absent(Exception):
    """A peer cannot run here, for the reason given."""


class Problem:
    """The product of two square matrices, or the sum of two vectors."""

    def __init__(self, title: str, *shape: int) -> None:
        self.title, self.shape, self.count, self.is_product = title, shape, math.prod(shape), len(shape) == 2
        self.a, self.b = (array("f", (2 * random.random() - 1 for _ in range(self.count))) for _ in range(2))

    def expected(self, index: int) -> float:
        if not self.is_product:
            return self.a[index] + self.b[index]
        side = self.shape[0]
        row, column = divmod(index, side)
        return math.fsum(self.a[row * side + k] * self.b[k * side + column] for k in range(side))

    def check(self, result: bytes) -> None:
        """The tolerance is too tight for tf32."""
        got, tolerance = array("f", result), 2e-7 * self.shape[0] if self.is_product else 1e-6
        for index in [0, self.count - 1, *random.sample(range(self.count), CHECKED_ELEMENTS)]:
            if not abs(got[index] - self.expected(index)) <= tolerance:
                raise ArithmeticError(f"element {index} is {got[index]}, and should be {self.expected(index)}")


@dataclass
class Runner:
    call: Callable[[], object]
    wait: Callable[[], object]
    result: Callable[[], bytes]


def package(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Absent("not installed" if error.name == name.split(".")[0] else f"does not load: {error}") from error


def shaped(problem: Problem) -> list[Any]:
    numpy = package("numpy")
    return [numpy.array(each, numpy.float32).reshape(problem.shape) for each in (problem.a, problem.b)]


def array_call(module: ModuleType, problem: Problem, a: Any, b: Any, c: Any) -> Callable[[], object]:
    return partial(module.matmul if problem.is_product else module.add, a, b, out=c)


def on_numpy(problem: Problem) -> Runner:
    numpy = package("numpy")
    a, b = shaped(problem)
    c = numpy.zeros_like(a)
    return Runner(array_call(numpy, problem, a, b, c), lambda: None, c.tobytes)


def on_torch(device: str, problem: Problem) -> Runner:
    torch = package("torch")
    if device == "cuda" and not torch.cuda.is_available():
        raise Absent("installed, but finds no GPU")
    torch.set_float32_matmul_precision("highest")
    a, b = (
        torch.frombuffer(each, dtype=torch.float32).reshape(problem.shape).to(device, copy=True)
        for each in (problem.a, problem.b)
    )
    c = torch.zeros_like(a)
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    return Runner(array_call(torch, problem, a, b, c), wait, lambda: array("f", c.flatten().tolist()).tobytes())


def on_cupy(problem: Problem) -> Runner:
    cupy = package("cupy")
    if not cupy.cuda.is_available():
        raise Absent("installed, but finds no GPU")
    a, b = (cupy.asarray(each) for each in shaped(problem))
    c = cupy.zeros_like(a)
    return Runner(array_call(cupy, problem, a, b, c), cupy.cuda.runtime.deviceSynchronize, lambda: c.get().tobytes())


def on_numba(problem: Problem) -> Runner:
    cuda = package("numba.cuda")
    if not cuda.is_available():
        raise Absent("installed, but finds no GPU or no compiler for it")
    a, b = shaped(problem)
    a, b, c = (cuda.to_device(each) for each in (a, b, 0 * a))
    launch = package("numba_kernels").launcher(problem.shape)
    return Runner(partial(launch, a, b, c), cuda.synchronize, lambda: c.copy_to_host().tobytes())


def driver(function: str, *arguments: object) -> None:
    status = ctypes.CDLL("libcuda.so.1")[function](*arguments)
    if status != 0:
        raise RuntimeError(f"{function} gives {status}")


def on_ours(kind: str, problem: Problem) -> Runner:
    """The few buffers last as long as the process."""
    context, size = ctypes.c_void_p(), ctypes.c_size_t(4 * problem.count)
    driver("cuInit", 0)
    driver("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    driver("cuCtxSetCurrent", context)
    a, b, c = (ctypes.c_void_p() for _ in range(3))
    for buffer, contents in (a, problem.a.tobytes()), (b, problem.b.tobytes()), (c, bytes(size.value)):
        driver("cuMemAlloc_v2", ctypes.byref(buffer), size)
        driver("cuMemcpyHtoD_v2", buffer, contents, size)

    name, dims = ("matmul", 3 * problem.shape[:1]) if problem.is_product else ("vector_add", problem.shape)
    library = ctypes.CDLL(f"./{name}_{kind}.so")
    run, last_error = library[f"{name}_run"], library[f"{name}_last_error"]
    run.argtypes = [*len(dims) * [ctypes.c_int64], *4 * [ctypes.c_void_p]]
    last_error.restype = ctypes.c_char_p

    def call() -> None:
        if run(*dims, a, b, c, None) != 0:
            raise RuntimeError(last_error().decode())

    def result() -> bytes:
        contents = ctypes.create_string_buffer(size.value)
        driver("cuMemcpyDtoH_v2", contents, c, size)
        return contents.raw

    return Runner(call, partial(driver, "cuCtxSynchronize"), result)


PEERS: dict[str, Callable[[Problem], Runner]] = {
    "NumPy": on_numpy,
    "PyTorch, CPU": partial(on_torch, "cpu"),
    "PyTorch, GPU": partial(on_torch, "cuda"),
    "CuPy": on_cupy,
    "Numba, GPU": on_numba,
    "ours, naive": partial(on_ours, "naive"),
    "ours, tuned": partial(on_ours, "tuned"),
}


def seconds(runner: Runner, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        runner.call()
    runner.wait()
    return (time.perf_counter() - start) / calls


def microseconds(runner: Runner, problem: Problem) -> float:
    seconds(runner, 1)
    problem.check(runner.result())
    calls = math.ceil(ROUND_SECONDS / seconds(runner, 3))
    return 1e6 * statistics.median(seconds(runner, calls) for _ in range(ROUNDS))


def print_table(problems: list[Problem]) -> bool:
    """Returns whether every peer that is here gave the right answers."""
    right = True
    print(f"{'microseconds a call':20}" + "".join(f"{problem.title:>18}" for problem in problems))
    for name, prepare in PEERS.items():
        try:
            row = "".join(f"{microseconds(prepare(problem), problem):18.1f}" for problem in problems)
        except Absent as reason:
            row = f"  {reason}"
        except Exception as error:  # Each package has errors of its own, and the other rows are still wanted.
            row, right = f"  failed: {type(error).__name__}: {error}", False
        print(f"{name:20}{row}", flush=True)
    return right


if __name__ == "__main__":
    random.seed(1)
    products = [Problem(f"matmul {side}^2", side, side) for side in (1000, 2048)]
    sys.exit(not print_table([*products, Problem("vector add 10^6", 10**6)]))
