#!/bin/sh
# `make run`: tunes specs/matmul.yaml, or estimates it for sm_87 where there is no GPU, then runs a program on the header.
set -eu
build=$1

if "$build/autotune" devices >/dev/null 2>&1; then
    has_gpu=true
    "$build/autotune" --spec specs/matmul.yaml --budget 45s
else
    has_gpu=false
    "$build/autotune" --spec specs/matmul.yaml --arch sm_87
fi

"${CC:-cc}" -O2 -I. -I"$build/include" runtime/examples/multiply.c "$build/libatrt.a" -ldl -pthread -o "$build/multiply"
if $has_gpu; then
    "$build/multiply"
else
    echo "Built $build/multiply from runtime/examples/multiply.c and that header. It needs a GPU to run."
fi
