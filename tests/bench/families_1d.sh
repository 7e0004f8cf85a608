#!/bin/bash
# Usage: families_1d.sh BUILD
# Tunes the map, reduce, scan and histogram specs from an empty cache, then times their headers beside CUB, cuBLAS and
# torch.compile. Leaves its files in BUILD/bench/families_1d.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
sources=$root/tests/bench/families_1d
rm -rf "$build/bench/families_1d"
mkdir -p "$build/bench/families_1d"
cd "$build/bench/families_1d"
export XDG_CACHE_HOME=$PWD/cache
"$build/autotune" devices --device 0

if command -v nvcc >/dev/null; then
    toolkit=$(dirname "$(command -v nvcc)")/..
    cupti=$toolkit/extras/CUPTI
    nvcc -O2 -std=c++17 -arch=native -I"$cupti/include" -c "$sources/peers.cu" &
fi

for name in vector_add black_scholes dot sum scan histogram histogram_u16; do
    echo "== Tuning $name from an empty cache on $(nproc) cores"
    "$build/autotune" --spec "$root/specs/$name.yaml" --json "$name.json" 2>"$name.log" || { cat "$name.log"; exit 1; }
    grep -E '"(compiled|evaluated|statuses|seconds)"' "$name.json"
done

if command -v nvcc >/dev/null; then
    echo "== Beside CUB and cuBLAS"
    "${CC:-cc}" -O2 -I. -I"$root/runtime" -c "$sources/ours.c"
    wait $!
    nvcc -arch=native peers.o ours.o "$build/libatrt.a" -L"$cupti/lib64" -lcublas -lcupti -ldl -o peers
    LD_LIBRARY_PATH=$toolkit/lib64:$cupti/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ./peers
else
    echo "skipped CUB and cuBLAS: nvcc is missing"
fi

if python3 -c 'import torch' 2>/dev/null; then
    echo "== Beside torch.compile"
    "${CC:-cc}" -O2 -shared -fPIC -I. -I"$root/runtime" "$sources/ours.c" "$build/libatrt.a" -ldl -pthread -o ours.so
    python3 "$sources/black_scholes.py" ./ours.so
else
    echo "skipped torch.compile: PyTorch is missing"
fi
