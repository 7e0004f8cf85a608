"""Times the Black-Scholes header beside torch.compile: interleaved, with a cold L2, behind a gate, by CUDA events.

Usage: black_scholes.py OURS_SO
"""

import ctypes
import statistics
import sys
from typing import Callable

import torch

COUNT = 100_000_000
RATE, VOL = 0.05, 0.2


def prices(spot: torch.Tensor, strike: torch.Tensor, years: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    spread = VOL * torch.sqrt(years)
    d1 = (torch.log(spot / strike) + (RATE + 0.5 * VOL * VOL) * years) / spread
    discounted = strike * torch.exp(-RATE * years)
    call = spot * torch.special.ndtr(d1) - discounted * torch.special.ndtr(d1 - spread)
    return call, call - spot + discounted


def time_us(work: Callable[[], object], zeros: torch.Tensor) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    zeros.sum()
    torch.cuda._sleep(2_000_000)
    start.record()
    work()
    end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end)


def main() -> None:
    inputs = [torch.empty(COUNT, device="cuda").uniform_(*ends) for ends in ((5, 100), (5, 100), (0.25, 10))]
    outputs = [torch.empty(COUNT, device="cuda") for _ in range(2)]
    zeros = torch.zeros(64 << 20, device="cuda")
    compiled = torch.compile(prices)
    expected = compiled(*inputs)
    library = ctypes.CDLL(sys.argv[1])
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in inputs + outputs]

    def ours() -> None:
        if library.our_black_scholes(ctypes.c_int64(COUNT), *pointers) != 0:
            sys.exit("the header's call failed")

    ours()
    difference = max((got - wanted).abs().max().item() for got, wanted in zip(outputs, expected))
    rounds = [(time_us(ours, zeros), time_us(lambda: compiled(*inputs), zeros)) for _ in range(21)]
    our_us, peer_us = (statistics.median(times) for times in zip(*rounds))
    print(f"Black-Scholes, {COUNT}: {our_us:.1f} us, torch.compile {peer_us:.1f} us, {peer_us / our_us:.2f}x")
    print(f"The prices differ by at most {difference:.1e}.")


if __name__ == "__main__":
    main()
