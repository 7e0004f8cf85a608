#!/bin/bash
# Usage: peers.sh BUILD [FLAG...]
# Prints one table: matmul and vector add on NumPy, PyTorch, CuPy, Numba, our naive kernels and our tuned ones.
# shellcheck source=tests/bench/applications/start.sh
. "$(dirname "$0")/applications/start.sh"

shapes=("{M: 1000, N: 1000, K: 1000}, {M: 2048, N: 2048, K: 2048}" "{n: 10**6}")
names=(matmul vector_add)
for i in 0 1; do
    name=${names[i]}
    # The table's calls follow each other on the same data.
    { sed '/^shapes:/,$d' "$root/specs/$name.yaml" && printf 'cache: warm\nshapes: [%s]\n' "${shapes[i]}"; } >tuned.yaml
    { cat tuned.yaml && echo "strategies: [naive]"; } >naive.yaml
    for kind in naive tuned; do
        tune "$kind.yaml" --db "$kind.db" --out "${name}_$kind.h" --shared "${name}_$kind.so"
    done
done
python3 -B "$sources/peers.py"
