#!/bin/bash
# Usage: check_matmul.sh STRATEGY TYPE LAYOUT [strided|streams|ranges|stream_k|turns|odd|fused|staged|orin|large]
# In a new folder: tunes a sample of one strategy's variants, each of which the tuner verifies, and then checks the
# header against the CPU and under compute-sanitizer. `orin` runs sm_87's estimates as compute_87 PTX instead.
set -euo pipefail
strategy=$1 type=$2 layout=$3 extra=${4:-}
name=$(echo "$*" | tr ' ' _)
mkdir "$name"
cd "$name"
exec >log 2>&1
trap 'echo "$name failed: $(tail -n 4 log)" >>../failures' ERR

rows=144 columns=304 out=$type
[ "$strategy" = skinny ] && rows=3
[ "$extra" = odd ] && columns=301
[ "$type" = i8 ] && out=i32
[[ $type = i8 && ($extra = fused || $extra = staged) ]] && out=i8
macros=(-DLAYOUT="\"$layout\"" -DIN="TYPE_${type^^}" -DOUT="TYPE_${out^^}")
[ "$type" = tf32 ] && macros=(-DLAYOUT="\"$layout\"" -DTF32=1)
shape="M: $rows, N: $columns, K: 1104"
{
    echo "kernel: matmul"
    echo "layout: $layout"
    echo "strategies: [$strategy]"
    if [ "$type" = tf32 ]; then echo "math: tf32"; else printf 'dtype: %s\nout_dtype: %s\n' "$type" "$out"; fi
    case $extra in
    strided | streams | ranges)
        macros+=(-DSTRIDED)
        shape+=", batch: 3, lda: 1120, ldb: 1120, ldc: 320"
        printf 'batched: true\nleading_dimensions: true\n'
        [ "$extra" = streams ] && echo 'tune: {streams: [2]}'
        [ "$extra" = ranges ] && echo 'tune: {SPLITS: [4], STAGED: [1]}'
        ;;
    stream_k) echo 'tune: {SPLITS: [0]}' ;;
    odd) echo 'tune: {REPACK: [0]}' ;;
    turns) echo 'tune: {ALTERNATE: [1]}' ;;
    fused | staged)
        macros+=(-DFUSED=1)
        echo 'accumulate: true'
        alpha=0.5
        [ "$type" = i8 ] && alpha=0.00048828125
        echo "args: {bias: {type: f32, size: N}, alpha: {type: f32, value: $alpha}}"
        echo 'epilogue: out = alpha * acc + old + bias[col];'
        [ "$extra" = staged ] && echo 'tune: {SPLITS: [1], STAGED: [1]}'
        ;;
    esac
    echo "shapes: [{$shape}]"
} >matmul.yaml

if [ "$extra" = orin ]; then
    "$BUILD_DIR/autotune" --spec matmul.yaml --arch sm_87 --estimate --jobs 2
    export ATRT_FORCE_PTX=1
else
    # Other cases share the GPU, so the times mean nothing, and the limit must allow for their turns.
    "$BUILD_DIR/autotune" --spec matmul.yaml --strategy random --max-evals 4 --jobs 2 --timeout 60s --timer events --json tuned.json
    grep '"wrong": 0, "crashed": 0, "timeout": 0, "compile_error": 0, "launch_error": 0' tuned.json
fi

# shellcheck disable=SC2086 # SANITIZERS is a list of flags
"${CC:-cc}" -O2 ${SANITIZERS:-} "${macros[@]}" -I. -I"$SOURCE_DIR" -I"$SOURCE_DIR/runtime" -D_GNU_SOURCE \
    "$SOURCE_DIR/tests/gpu/clients/check_matmul.c" "$SOURCE_DIR/gen/base/types.c" "$BUILD_DIR/libatrt.a" -ldl -lm -pthread -o check
./check random 16
./check shape $rows $columns 1104 | grep "strategy=$strategy"
if [ "$extra" = large ]; then ./check large; fi
if command -v compute-sanitizer; then
    for tool in memcheck racecheck; do ONE_CALL=1 compute-sanitizer --tool $tool --error-exitcode 9 ./check shape $rows $columns 1104; done
fi
