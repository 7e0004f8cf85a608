#!/bin/bash
# Usage: suite.sh BUILD [PART...]
# Matmul against cuBLASLt on the twelve shapes of specs/matmul_f16.yaml, from an empty cache and store. A part is a
# type (f16 bf16 f32 tf32 i8 f64), `mma` (f16 at 4096^3 without wgmma) or `silu`; the default is all of them.
# FLAGS, such as "--budget 30s", go to every tuning. Leaves its files in BUILD/bench/suite.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
[ $# -eq 0 ] && set -- f16 bf16 f32 tf32 i8 f64 mma silu
mkdir -p "$build/bench/suite"
cd "$build/bench/suite"

tune() {
    rm -rf "cache" "$part.db"
    # shellcheck disable=SC2086 # FLAGS is a list
    XDG_CACHE_HOME=$PWD/cache "$build/autotune" --spec "$1" --db "$part.db" --json "$part.json" ${FLAGS:-} 2>"$part.log" ||
        { cat "$part.log"; exit 1; }
    grep -E '"(compiled|statuses|seconds)"' "$part.json" | tr -d '\n'
    echo
}

for part in "$@"; do
    echo "== $part"
    case $part in
    tf32) edit='s/^dtype: f16/math: tf32/' ;;
    i8) edit='s/^dtype: f16/dtype: i8/; s/^layout: nn/layout: nt/' ;;
    mma) edit='/^  - /{/M: 4096, N: 4096/!d}; s/^layout: nn/strategies: [mma]/' ;;
    silu)
        tune "$root/specs/linear_silu.yaml"
        if ! command -v nvcc >/dev/null; then
            echo "skipped the comparison: its peer needs nvcc"
            continue
        fi
        toolkit=$(dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")")
        nvcc -O3 -arch=native -I. -I"$root/runtime" -I"$toolkit/extras/CUPTI/include" -L"$toolkit/extras/CUPTI/lib64" \
            -Xlinker -rpath="$toolkit/extras/CUPTI/lib64" "$root/tests/bench/linear_silu.cu" "$build/libatrt.a" \
            -lcublasLt -lcupti -o linear_silu
        ./linear_silu
        continue
        ;;
    *) edit="s/^dtype: f16/dtype: $part/" ;;
    esac
    sed "$edit; s/^name: .*/name: matmul_$part/" "$root/specs/matmul_f16.yaml" >"$part.yaml"
    tune "$part.yaml"
done
