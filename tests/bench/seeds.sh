#!/bin/bash
# Usage: seeds.sh BUILD
# Tunes one spec five times, from empty stores and with different seeds, and times each winner again. The cubin cache
# is emptied each time too, since the search prefers what is already compiled.
set -euo pipefail
build=$(cd "$1" && pwd)
rm -rf "$build/bench/seeds"
mkdir -p "$build/bench/seeds"
cd "$build/bench/seeds"
printf 'kernel: matmul\nshapes: [{M: 1024, N: 1024, K: 1024}]\n' >matmul.yaml

for seed in 1 2 3 4 5; do
    XDG_CACHE_HOME=$PWD/cache$seed "$build/autotune" --spec matmul.yaml --seed $seed --db $seed.db >/dev/null 2>$seed.log
done
for seed in 1 2 3 4 5; do
    XDG_CACHE_HOME=$PWD/cache$seed "$build/autotune" bench --spec matmul.yaml --db $seed.db 2>/dev/null | grep '^M='
done | awk '{ print } NR == 1 || $4 < least { least = $4 } $4 > most { most = $4 }
    END { printf "The slowest winner is %.1f%% behind the fastest.\n", 100 * (most / least - 1) }'
