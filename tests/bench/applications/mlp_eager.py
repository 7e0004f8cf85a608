"""Usage: mlp_eager.py

Times ./mlp_f32.so and ./mlp_f16.so against the same torch.nn.Sequential. Both are called from Python in a loop, and
timed by the wall clock up to the GPU's finish, so the host's share counts.
"""

import copy
import ctypes
import statistics
import time
from collections.abc import Callable

import torch
from torch import nn

Work = Callable[[], object]
CALLS, ROUNDS = 200, 11


def race(*works: Work) -> list[float]:
    """The median microseconds of a call. The works take turns."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, own in zip(works, times, strict=True):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS):
                work()
            torch.cuda.synchronize()
            own.append((time.perf_counter() - start) * 1e6 / CALLS)
    return [statistics.median(own) for own in times]


def compare(name: str, dtype: torch.dtype, tolerance: float, network: nn.Sequential, batch: int) -> float:
    library = ctypes.CDLL(f"./mlp_{name}.so")
    run, last_error = library[f"mlp_{name}_run"], library[f"mlp_{name}_last_error"]
    run.argtypes = [ctypes.c_int64, *5 * [ctypes.c_void_p]]
    last_error.restype = ctypes.c_char_p

    layers = [layer for layer in network if isinstance(layer, nn.Linear)]
    weights = torch.cat([layer.weight.flatten() for layer in layers]).to(dtype)
    biases = torch.cat([layer.bias for layer in layers])
    x = 2 * torch.rand(batch, 16, device="cuda") - 1
    y = torch.full_like(x, float("nan"))
    stream = torch.cuda.current_stream().cuda_stream

    def ours() -> None:
        if run(batch, x.data_ptr(), weights.data_ptr(), biases.data_ptr(), y.data_ptr(), stream) != 0:
            raise RuntimeError(last_error().decode())

    peer, peer_x = copy.deepcopy(network).to(dtype), x.to(dtype)
    with torch.inference_mode():
        ours()
        torch.testing.assert_close(y, peer(peer_x).float(), rtol=0, atol=tolerance)
        own, eager = race(ours, lambda: peer(peer_x))
    print(f"{name:4}{batch:6}{own:9.2f}{eager:9.2f}{eager / own:9.2f}x", flush=True)
    return eager / own


def main() -> None:
    torch.manual_seed(1)
    torch.set_float32_matmul_precision("highest")
    network = nn.Sequential(nn.Linear(16, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 16))
    network.cuda().requires_grad_(False)
    print(f"On {torch.cuda.get_device_name()}, with PyTorch {torch.__version__}, in microseconds for a batch:")
    print(f"{'':4}{'batch':>6}{'ours':>9}{'eager':>9}{'speed':>10}")
    for name, dtype, tolerance in ("f32", torch.float32, 1e-5), ("f16", torch.float16, 3e-3):
        speeds = [compare(name, dtype, tolerance, network, batch) for batch in (1, 64, 4096)]
        print(f"{name:4}geometric mean {statistics.geometric_mean(speeds):.2f}x (target 3x)")


main()
