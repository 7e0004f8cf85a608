"""Configurations a second of Kernel Tuner and of autotune, on one space and from empty caches.

Usage: compare.py AUTOTUNE. Needs a GPU, and the packages kernel_tuner, cupy and pyyaml.

Both compile with NVRTC. autotune tries and verifies every configuration, and its time is that of the whole process.
Kernel Tuner verifies none, and its time leaves out starting Python and a first tuning of an empty kernel. It tries
each block and tile with one padding, which is the same mix of compile times: those differ fivefold between tiles, so
a short random sample would mislead.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
import yaml

SPEC = Path(__file__).resolve().with_name("convolution.yaml")
ONE_PADDING_EACH = "PADDING == (BLOCK_X // 32 * 7 + 3 * TILE_X + 5 * TILE_Y) % 14"


@dataclass
class Run:
    tuner: str
    tried: int
    failed: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.tried / self.seconds


def run_kernel_tuner(spec: dict[str, Any]) -> Run:
    rows, cols = spec["shapes"][0]["rows"], spec["shapes"][0]["cols"]
    random = numpy.random.default_rng(0)
    arguments = [
        numpy.int32(rows),
        numpy.int32(cols),
        random.random((rows + 14) * (cols + 14), dtype=numpy.float32),
        random.random(225, dtype=numpy.float32),
        numpy.zeros(rows * cols, dtype=numpy.float32),
    ]
    empty = 'extern "C" __global__ void empty(int n) {}'
    kernel_tuner.tune_kernel("empty", empty, 32, arguments[:1], {"block_size_x": [32]}, lang="cupy", quiet=True)
    started = time.monotonic()
    results, _ = kernel_tuner.tune_kernel(
        spec["launch"]["entry"],
        SPEC.with_name(spec["source"]).read_text(),
        (cols, rows),
        arguments,
        spec["tune"],
        restrictions=[*spec["constraints"], ONE_PADDING_EACH],
        block_size_names=["BLOCK_X", "BLOCK_Y"],
        grid_div_x=["BLOCK_X", "TILE_X"],
        grid_div_y=["BLOCK_Y", "TILE_Y"],
        lang="cupy",
        compiler_options=["--std=c++17"],
        quiet=True,
    )
    elapsed = time.monotonic() - started
    failed = sum(not isinstance(result.get("time"), (float, numpy.floating)) for result in results)
    return Run(f"Kernel Tuner {kernel_tuner.__version__}", len(results), failed, elapsed)


def run_autotune(program: Path, folder: str) -> Run:
    command = [str(program), "--spec", str(SPEC), "--measure", "--strategy", "exhaustive", "--json", "-"]
    started = time.monotonic()
    output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    elapsed = time.monotonic() - started
    report = json.loads(output)
    cores = len(os.sched_getaffinity(0))
    print(f"{report['device']['name']}, {cores} cores, {report['space']['valid']} configurations")
    return Run("autotune", report["evaluated"], report["evaluated"] - report["statuses"]["ok"], elapsed)


def show(run: Run) -> None:
    print(f"{run.tuner:20} {run.tried:5} tried, {run.failed} failed, in {run.seconds:5.1f} s: {run.rate:6.2f} a second")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CACHE_HOME=folder, CUPY_CACHE_DIR=f"{folder}/cupy", CUDA_CACHE_PATH=f"{folder}/driver")
        ours = run_autotune(Path(sys.argv[1]).resolve(), folder)
        show(ours)
        theirs = run_kernel_tuner(yaml.safe_load(SPEC.read_text()))
        show(theirs)
    print(f"autotune tries {ours.rate / theirs.rate:.1f} times as many configurations a second")


if __name__ == "__main__":
    main()
