"""The kernels that a course writes in Numba: a product over tiles in shared memory, and a thread for each sum."""

from collections.abc import Callable
from typing import Any

from numba import cuda, float32

TILE, THREADS = 16, 256


@cuda.jit
def multiply(a: Any, b: Any, c: Any) -> None:
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y, side = cuda.threadIdx.x, cuda.threadIdx.y, c.shape[0]
    total = float32(0)
    for start in range(0, side, TILE):
        a_tile[y, x] = a[row, start + x] if row < side and start + x < side else float32(0)
        b_tile[y, x] = b[start + y, column] if start + y < side and column < side else float32(0)
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    if row < side and column < side:
        c[row, column] = total


@cuda.jit
def add(a: Any, b: Any, c: Any) -> None:
    i = cuda.grid(1)
    if i < c.shape[0]:
        c[i] = a[i] + b[i]


def launcher(shape: tuple[int, ...]) -> Callable[..., None]:
    """The product for a square matrix's shape, and the sum for a vector's."""
    if len(shape) == 1:
        return add[-(-shape[0] // THREADS), THREADS]
    tiles = -(-shape[0] // TILE)
    return multiply[(tiles, tiles), (TILE, TILE)]
