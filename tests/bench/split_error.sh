#!/bin/bash
# Usage: split_error.sh BUILD [STRATEGY...]
# The error of `math: split` against f64, as a share of that of cuBLAS in true f32. Each strategy gets an estimated header,
# and the word `tuned` is specs/matmul_split.yaml, tuned with all strategies. The default includes Hopper's, so name
# the others on another GPU. Needs a GPU and PyTorch. Leaves its files in BUILD/bench/split_error.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
[ $# -eq 0 ] && set -- tuned tiled split_k mma wgmma_fit wgmma_cluster
mkdir -p "$build/bench/split_error"
cd "$build/bench/split_error"

for strategy in "$@"; do
    printf 'kernel: matmul\nmath: split\nstrategies: [%s]\nshapes: [{M: 512, N: 512, K: 1024}]\n' "$strategy" >"$strategy.yaml"
    flags=(--spec "$strategy.yaml" --estimate)
    [ "$strategy" != tuned ] || flags=(--spec "$root/specs/matmul_split.yaml")
    "$build/autotune" "${flags[@]}" --python "$strategy.py" >"$strategy.log" 2>&1 ||
        { cat "$strategy.log"; exit 1; }
done
PYTHONPATH=. python3 "$root/tests/bench/split_error.py" "$@"
