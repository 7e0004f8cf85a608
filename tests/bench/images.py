"""Usage: images.py LIBRARY

Times the headers in LIBRARY (images.c) and their peers in one way: the median of CUDA events around a call that is
queued behind a gate, with a cold L2. Every result is first compared with its peer's.
"""

import ctypes
import statistics
import sys
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Work = Callable[[], object]
ours = ctypes.CDLL(sys.argv[1])
larger_than_l2 = torch.zeros(64 << 20, device="cuda")


def microseconds(work: Work, samples: int = 21, gate_cycles: int = 1_000_000) -> float:
    work()
    times = []
    for _ in range(samples):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        larger_than_l2.sum()
        torch.cuda._sleep(gate_cycles)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end))
    return statistics.median(times)


def call(function: Callable[..., int], *arguments: object) -> None:
    """An integer travels as 64 bits, and a tensor as its address."""
    plain = [each.data_ptr() if isinstance(each, Tensor) else each for each in arguments]
    status = function(*[ctypes.c_int64(each) if isinstance(each, int) else each for each in plain])
    if status != 0:
        sys.exit(f"{function.__name__} returned {status}")


def grids(side: int) -> tuple[Tensor, Tensor]:
    return torch.rand(side, side, device="cuda"), torch.empty(side, side, device="cuda")


def copy_time(source: Tensor) -> float:
    """The faster of the driver's copy and a kernel's."""
    target = torch.empty_like(source)
    return min(microseconds(lambda: target.copy_(source)), microseconds(lambda: torch.neg(source, out=target)))


def report(work: str, own: float, peer: str, theirs: float, copy: float) -> None:
    against_copy = f"{copy:9.1f}{100 * copy / own:8.0f}%"
    print(f"{work:26}{own:10.1f}  {peer:14}{theirs:10.1f}{theirs / own:8.2f}x{against_copy}", flush=True)


def transpose(side: int) -> None:
    cublas, handle = ctypes.CDLL(f"libcublas.so.{torch.version.cuda.split('.')[0]}"), torch.cuda.current_blas_handle()
    one, zero = ctypes.byref(ctypes.c_float(1)), ctypes.byref(ctypes.c_float(0))
    source, own = grids(side)
    peer = torch.empty_like(own)
    own_time = microseconds(lambda: call(ours.run_transpose, side, source, own))
    peer_time = microseconds(
        lambda: call(cublas.cublasSgeam, handle, 1, 0, side, side, one, source, side, zero, peer, side, peer, side)
    )
    torch.testing.assert_close(own, peer, rtol=0, atol=0)
    report(f"transpose {side}", own_time, "cuBLAS geam", peer_time, copy_time(source))


@torch.compile(dynamic=False)
def jacobi_step(grid: Tensor) -> Tensor:
    result = grid.clone()
    result[1:-1, 1:-1] = 0.2 * (grid[1:-1, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2] + grid[2:, 1:-1])
    return result


def jacobi(side: int, steps: int) -> None:
    source, own = grids(side)

    def peer() -> Tensor:
        grid = source
        for _ in range(steps):
            grid = jacobi_step(grid)
        return grid

    samples = 21 if steps == 1 else 5
    own_time = microseconds(lambda: call(ours.run_jacobi, side, steps, source, own), samples)
    torch.testing.assert_close(own, peer())
    report(f"Jacobi {side}, steps={steps}", own_time, "torch.compile", microseconds(peer, samples), copy_time(source))


@torch.compile(dynamic=False)
def sobel_magnitude(image: Tensor) -> Tensor:
    padded = functional.pad(image, (1, 1, 1, 1))
    across, down = padded[:, 2:] - padded[:, :-2], padded[:-2] - padded[2:]
    gx, gy = across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return torch.sqrt(gx * gx + gy * gy)


def sobel(side: int) -> None:
    source, own = grids(side)
    own_time = microseconds(lambda: call(ours.run_sobel, side, source, own))
    torch.testing.assert_close(own, sobel_magnitude(source))
    report(f"Sobel {side}", own_time, "torch.compile", microseconds(lambda: sobel_magnitude(source)), copy_time(source))


def conv2d(side: int) -> None:
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    source, own = grids(side)
    weights = torch.rand(1, 1, 7, 7, device="cuda")

    def peer() -> Tensor:
        return functional.conv2d(source[None, None], weights, padding=3)[0, 0]

    own_time = microseconds(lambda: call(ours.run_conv2d, side, source, weights, own))
    torch.testing.assert_close(own, peer(), rtol=1e-4, atol=1e-4)
    report(f"7x7 filter {side}", own_time, "conv2d", microseconds(peer), copy_time(source))


print(f"== Beside their peers on {torch.cuda.get_device_name()}, in microseconds")
print(f"{'work':26}{'ours':>10}  {'peer':14}{'its time':>10}{'speed':>9}{'copy':>9}{'of copy':>9}")
transpose(8192)
transpose(8191)
jacobi(15000, 1)
jacobi(15000, 100)
sobel(8192)
conv2d(8192)
