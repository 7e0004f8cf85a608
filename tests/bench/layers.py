"""Usage: layers.py AUTOTUNE [FLAG...]

Tunes each layer with bias and ReLU, and times it back to back in a CUDA graph. cuDNN's figure is the faster of its
plain call and its call with bias and ReLU, both through PyTorch. Every f16 result is first compared with PyTorch's.

In the environment, PARTS picks among "f16 pool mma i8", and LAYERS gives the numbers of the layers, from 0. BATCHES
replaces "1 32" in the part f16, where a layer's batches are tuned together. Each row is printed as soon as it is known.
"""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import torch
from tensors import copy_time, halves, microseconds
from torch import Tensor
from torch.nn import functional


class Layer(NamedTuple):
    side: int
    channels: int
    filters: int  # 0 for depthwise
    size: int
    stride: int

    def __str__(self) -> str:
        return f"{self.side}x{self.side} {self.channels}>{self.filters or 'dw'} {self.size}/{self.stride}"

    @property
    def out_side(self) -> int:
        return (self.side - 1) // self.stride + 1

    @property
    def product(self) -> tuple[int, int, int]:
        return 32 * self.out_side**2, self.filters, self.size**2 * self.channels


LAYERS = [
    Layer(224, 3, 64, 7, 2),
    Layer(56, 64, 64, 3, 1),
    Layer(56, 64, 128, 3, 2),
    Layer(56, 64, 128, 1, 2),
    Layer(28, 128, 128, 3, 1),
    Layer(28, 128, 256, 3, 2),
    Layer(28, 128, 256, 1, 2),
    Layer(14, 256, 256, 3, 1),
    Layer(14, 256, 512, 3, 2),
    Layer(14, 256, 512, 1, 2),
    Layer(7, 512, 512, 3, 1),
    Layer(56, 64, 256, 1, 1),
    Layer(112, 96, 0, 3, 2),
    Layer(14, 384, 0, 3, 1),
]
RELU = "out = fmaxf(acc + bias, 0);"


def conv_spec(layer: Layer, batches: list[int], **more: object) -> dict[str, object]:
    shape = {"N": batches, "H": layer.side, "W": layer.side, "C": layer.channels}
    return {
        "kernel": "conv",
        "dtype": "f16",
        "filter": layer.size,
        "stride": layer.stride,
        "padding": layer.size // 2,
        "groups": 1 if layer.filters else "depthwise",
        "args": {"bias": {"type": "f16", "shape": ["K" if layer.filters else "C"]}},
        "epilogue": RELU,
        "shapes": [{**shape, "K": layer.filters} if layer.filters else shape],
        **more,
    }


def tune(name: str, spec: dict[str, object]) -> float:
    """Returns the seconds that it took."""
    Path(f"{name}.yaml").write_text(json.dumps(spec))
    outputs = ["--shared", f"{name}.so", "--db", f"{name}.db", "--json", f"{name}.json"]
    started = time.monotonic()
    ran = subprocess.run([sys.argv[1], "--spec", f"{name}.yaml", *outputs, *sys.argv[2:]], capture_output=True)
    Path(f"{name}.log").write_bytes(ran.stdout + ran.stderr)
    if ran.returncode != 0:
        sys.exit(f"{name}: {ran.stderr.decode()}")
    return time.monotonic() - started


def time_call(name: str, dims: Iterable[int], buffers: list[Tensor]) -> float:
    run = getattr(ctypes.CDLL(f"./{name}.so"), f"{name}_run")

    def call() -> None:
        words = [*dims, *(each.data_ptr() for each in buffers), torch.cuda.current_stream().cuda_stream]
        if run(*map(ctypes.c_int64, words)) != 0:
            sys.exit(f"{name}_run failed")

    return microseconds(call)


def time_layer(name: str, layer: Layer, batch: int, dtype: torch.dtype) -> tuple[float, list[Tensor]]:
    outputs = layer.filters or layer.channels
    x = halves(batch, layer.side, layer.side, layer.channels)
    w = halves(outputs, layer.size, layer.size, layer.channels if layer.filters else 1)
    # Integers that are mostly zeros would draw less power, and so run at a higher clock.
    x, w = (25 * x, 25 * w) if dtype == torch.int8 else (x, w / w[0].numel() ** 0.5)
    y = halves(batch, layer.out_side, layer.out_side, outputs)
    buffers = [x.to(dtype), w.to(dtype), y.to(dtype), halves(outputs)]
    return time_call(name, [*x.shape, layer.filters] if layer.filters else x.shape, buffers), buffers


def cudnn_time(layer: Layer, buffers: list[Tensor]) -> float:
    x, w, y = (each.permute(0, 3, 1, 2) for each in buffers[:3])
    geometry = ([layer.stride] * 2, [layer.size // 2] * 2, [1, 1], 1 if layer.filters else layer.channels)
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False):
        wanted = functional.conv2d(x.float(), w.float(), buffers[3].float(), *geometry).relu()
    torch.testing.assert_close(y.float(), wanted, rtol=4e-3, atol=4e-3)
    forms: list[Callable[[], Tensor]] = [
        lambda: functional.conv2d(x, w, None, *geometry),
        lambda: torch.cudnn_convolution_relu(x, w, buffers[3], *geometry),
    ]
    return min(map(microseconds, forms))


def winner(name: str, shape: int) -> str:
    config = json.loads(Path(f"{name}.json").read_text())["shapes"][shape]["config"]
    return " ".join(map(str, config.values()))


def summarise(what: str, ratios: list[float]) -> None:
    print(f"{what}: geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


def against_cudnn(layers: dict[int, Layer]) -> None:
    print(f"{'f16':22}{'batch':>6}{'ours, us':>9}{'cuDNN':>9}{'ratio':>9}  winner")
    ratios: dict[int, list[float]] = {int(batch): [] for batch in os.environ.get("BATCHES", "1 32").split()}
    seconds = []
    for i, layer in layers.items():
        name = f"f16_{i}"
        seconds.append(tune(name, conv_spec(layer, list(ratios))))
        for shape, batch in enumerate(ratios):
            own, buffers = time_layer(name, layer, batch, torch.float16)
            theirs = cudnn_time(layer, buffers)
            ratios[batch].append(theirs / own)
            print(f"{layer!s:22}{batch:6}{own:9.1f}{theirs:9.1f}{theirs / own:8.2f}x  {winner(name, shape)}")
        print(f"  tuned in {seconds[-1]:.1f} s")
    for batch, each in ratios.items():
        summarise(f"batch {batch} against cuDNN", each)
    print(f"Tuning a layer took {statistics.mean(seconds):.0f} s, and at most {max(seconds):.0f} s")


def max_pool() -> None:
    window = {"filter": 3, "stride": 2, "padding": 1}
    tune("pool", {"kernel": "pool", "dtype": "f16", **window, "shapes": [{"N": 32, "H": 112, "W": 112, "C": 64}]})
    x, y = halves(32, 112, 112, 64), halves(32, 56, 56, 64)
    own, copy = time_call("pool", x.shape, [x, y]), copy_time(x.nbytes + y.nbytes)
    assert torch.equal(y.permute(0, 3, 1, 2), functional.max_pool2d(x.permute(0, 3, 1, 2), 3, 2, 1))
    print(f"max pool at batch 32: {own:.1f} us, {100 * copy / own:.0f}% of a copy's rate  {winner('pool', 0)}")


def on_mma(layers: dict[int, Layer], parts: list[str]) -> None:
    print(f"{'batch 32 on mma.sync':22}{'f16, us':>9}{'matmul':>9}{'i8':>9}  winner in f16")
    shares, gains = [], []
    for i, layer in layers.items():
        m, n, k = layer.product
        tune(f"mma_{i}", conv_spec(layer, [32], strategies=["mma"]))
        own = time_layer(f"mma_{i}", layer, 32, torch.float16)[0]
        plain = narrow = float("nan")
        if "mma" in parts:
            product = {"kernel": "matmul", "dtype": "f16", "layout": "nt", "strategies": ["mma"]}
            tune(f"product_{i}", {**product, "shapes": [{"M": m, "N": n, "K": k}]})
            plain = time_call(f"product_{i}", layer.product, [halves(m, k), halves(n, k), halves(m, n)])
            shares.append(plain / own)
        if "i8" in parts:
            requantised = {"dtype": "i8", "out_dtype": "i8", "epilogue": RELU.replace("acc", "acc * 0.01f")}
            tune(f"i8_{i}", conv_spec(layer, [32], strategies=["mma"], **requantised))
            narrow = time_layer(f"i8_{i}", layer, 32, torch.int8)[0]
            gains.append(own / narrow)
        print(f"{layer!s:22}{own:9.1f}{plain:9.1f}{narrow:9.1f}  {winner(f'mma_{i}', 0)}")
    if shares:
        summarise("against matmul", shares)
    if gains:
        summarise("i8 against f16", gains)


def main() -> None:
    torch.backends.cudnn.benchmark = True
    parts = os.environ.get("PARTS", "f16 pool mma i8").split()
    numbers = map(int, os.environ["LAYERS"].split()) if "LAYERS" in os.environ else range(len(LAYERS))
    layers = {i: LAYERS[i] for i in numbers}
    if "f16" in parts:
        against_cudnn(layers)
    if "pool" in parts:
        max_pool()
    if "mma" in parts or "i8" in parts:
        on_mma({i: layer for i, layer in layers.items() if layer.size == 3 and layer.filters}, parts)


if __name__ == "__main__":
    main()
