#!/bin/bash
# Usage: images.sh BUILD [FLAG...]
# Tunes the transpose, stencil and conv2d specs from an empty cache, and times their headers beside their peers. Leaves
# its files in BUILD/bench/images.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
rm -rf "$build/bench/images"
mkdir -p "$build/bench/images"
cd "$build/bench/images"
export XDG_CACHE_HOME=$PWD/cache

for name in transpose jacobi sobel conv2d; do
    started=$SECONDS
    "$build/autotune" --spec "$root/specs/$name.yaml" "$@" 2>"$name.log" || { cat "$name.log"; exit 1; }
    echo "  tuned from an empty cache in $((SECONDS - started)) s on $(nproc) cores"
done

if ! python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))' 2>/dev/null; then
    echo "skipped the peers of transpose, stencil and conv2d: PyTorch is missing"
    exit 0
fi
"${CC:-cc}" -O2 -shared -fPIC -I. -I"$root/runtime" "$root/tests/bench/images.c" "$build/libatrt.a" -ldl -pthread -o images.so
python3 "$root/tests/bench/images.py" ./images.so
