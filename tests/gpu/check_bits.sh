#!/bin/bash
# Usage: check_bits.sh sm_90|orin|host STRATEGY split|e4m3|e5m2|f16|bf16 [u4|i8 GROUP ZERO_POINTS]
# In a new folder: makes a header of one strategy's estimates for an architecture, and checks it against the CPU with
# the program ./check, which it leaves there. `orin` runs sm_87's as compute_87 PTX, and `host` runs them on small
# shapes, for the host runner.
set -euo pipefail
mode=$1 strategy=$2 type=$3 weights=${4:-} group=${5:-channel} zeros=${6:-0}
name=$(echo "$*" | tr ' ' _)
mkdir "$name"
cd "$name"
exec >log 2>&1
trap 'echo "$name failed: $(tail -n 4 log)" >>../failures' ERR

tuned=(72 304 1280) others=(1 1 256 133 293 768 5 200 4096)
[ "$mode" = host ] && tuned=(9 72 256) others=(3 21 256)
if [ "$group" = channel ]; then
    if [ "$mode" = host ]; then others+=(19 35 67); else others+=(131 37 1027 16 16 16 24 16 65536); fi
fi
[ "$mode" = host ] && [ "$strategy" = tiled ] && others=(10 12 2048)
macros=(-DIN="TYPE_${type^^}")
{
    printf 'kernel: matmul\nlayout: nt\nout_dtype: f32\nstrategies: [%s]\n' "$strategy"
    echo "shapes: [{M: ${tuned[0]}, N: ${tuned[1]}, K: ${tuned[2]}}]"
    if [ "$type" = split ]; then
        macros=()
        echo "math: split"
    else
        echo "dtype: $type"
    fi
    if [ -n "$weights" ]; then
        macros+=(-DBITS="${weights#?}" -DGROUP="${group/channel/0}" -DZEROS="$zeros")
        printf 'weights: %s\ngroup: %s\n' "$weights" "$group"
        [ "$zeros" = 0 ] || echo "zero_points: true"
    fi
} >matmul.yaml

arch=sm_87
[[ $mode = sm_* ]] && arch=$mode
[ "$mode" = orin ] && export ATRT_FORCE_PTX=1
"$BUILD_DIR/autotune" --spec matmul.yaml --arch "$arch" --estimate --jobs 2

# shellcheck disable=SC2086 # SANITIZERS is a list of flags
"${CC:-cc}" -O2 ${SANITIZERS:-} "${macros[@]}" -I. -I"$SOURCE_DIR" -I"$SOURCE_DIR/runtime" -D_GNU_SOURCE \
    "$SOURCE_DIR/tests/gpu/clients/check_bits.c" "$SOURCE_DIR/gen/base/types.c" "$BUILD_DIR/libatrt.a" -ldl -lm -pthread -o check
timeout 60 ./check "${tuned[@]}" "${others[@]}" | tee checked
grep "^exact: strategy=$strategy" checked
