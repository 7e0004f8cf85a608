"""For split_error.sh: takes the names of modules of matmul in f32, and prints each one's error beside cuBLAS's. A star
marks a call that a plain f32 kernel served."""

import importlib
import sys
from typing import Any

import torch

SIDES = (64, 256, 512, 1024)
DEPTHS = (16, 32, 64, 128, 256, 1024, 4096, 16384, 65536)
KINDS = ("signed", "positive", "scaled")


def operand(lines: int, depth: int, kind: str, octaves: int) -> Any:
    """Scaled data has each line multiplied by its own power of two, up to that many octaves from 1."""
    values = torch.rand(lines, depth, device="cuda")
    if kind == "positive":
        return values
    values = 2 * values - 1
    if kind == "scaled":
        values *= 2.0 ** torch.randint(-octaves, octaves + 1, (lines, 1), device="cuda")
    return values


def error_share(module: Any, side: int, depth: int, kind: str) -> str:
    """Each element's error counts against the norm of its terms, so that all scales weigh the same."""
    # B's scales are narrower, so that the longest sums stay finite.
    a, b = operand(side, depth, kind, 60), operand(side, depth, kind, 50).T.contiguous()
    ours = torch.empty(side, side, device="cuda")
    module.run(a, b, ours)
    exact, norms = a.double() @ b.double(), (a.double().square() @ b.double().square()).sqrt()
    share = float(((ours - exact) / norms).norm() / ((a @ b - exact) / norms).norm())
    return f"{share:5.2f}{' ' if 'REPACK=1' in module.describe(a, b, ours).config else '*'}"


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    print(f"{'K':>30}", *(f"{depth:6}" for depth in DEPTHS))
    for name in sys.argv[1:]:
        module = importlib.import_module(name)
        for side in SIDES:
            for kind in KINDS:
                shares = (error_share(module, side, depth, kind) for depth in DEPTHS)
                print(f"{name:14} {side:3}^2 {kind:9}", *shares, flush=True)


main()
