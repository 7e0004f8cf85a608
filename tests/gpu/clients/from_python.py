"""Usage: from_python.py torch|cupy

Calls the `saxpy` of docs/python.md, which the test has copied into documented.py, on a stream that is still busy.
A call on any other stream would read its inputs before they are written.
"""

import sys
from collections.abc import Callable

import documented

COUNT = 1000003
BUSY_CYCLES = 200_000_000


def assert_refused(call: Callable[[], None]) -> None:
    try:
        call()
    except RuntimeError as error:
        assert "aligned to 16 bytes" in str(error), error
    else:
        raise AssertionError("a misaligned array was accepted")


def with_torch() -> None:
    import torch

    values = torch.arange(COUNT, dtype=torch.float32, device="cuda")
    x, y = torch.zeros_like(values), torch.ones_like(values)
    torch.cuda._sleep(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(BUSY_CYCLES)
        x.copy_(values)
        documented.saxpy(2, x, y)
        assert torch.equal(y, 2 * values + 1)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        documented.saxpy(3, x, y)
    graph.replay()
    graph.replay()
    assert torch.equal(y, 8 * values + 1)
    assert_refused(lambda: documented.saxpy(2, x[1:], y[1:]))


def with_cupy() -> None:
    import cupy

    source = 'extern "C" __global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;); }'
    spin = cupy.RawKernel(source, "spin")
    values = cupy.arange(COUNT, dtype=cupy.float32)
    x, y = cupy.zeros_like(values), cupy.ones_like(values)
    spin((1,), (1,), (cupy.int64(1),))
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (cupy.int64(BUSY_CYCLES),))
        x.data.copy_from_device_async(values.data, values.nbytes)
        documented.saxpy(2, x, y)
        assert bool((y == 2 * values + 1).all())
    assert_refused(lambda: documented.saxpy(2, x[1:], y[1:]))


{"torch": with_torch, "cupy": with_cupy}[sys.argv[1]]()
