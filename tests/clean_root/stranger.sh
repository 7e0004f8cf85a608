#!/bin/sh
# Usage: stranger.sh build | test PATTERNS | package | use PREFIX
# What run.sh has a new user do, inside the clean root.
set -eu
echo "== $*"
cd
case $1 in
build)
    for program in curl wget bzip2 pkg-config python3 micromamba nvcc; do
        if command -v $program; then echo "The root is not clean." && exit 1; fi
    done
    git -c advice.detachedHead=false clone --quiet /srv/autotune.bundle autotune
    cd autotune
    make -s -j"$(nproc)" run
    test -s matmul_tuned.h
    build/autotune --spec specs/own/saxpy.yaml --arch sm_87
    ;;
test)
    make -s -j"$(nproc)" -C autotune test ONLY="$2"
    ;;
package)
    make -s -C autotune install deb PREFIX="$HOME/.local"
    mv autotune/build/autotune_*.deb .
    rm -rf autotune
    ;;
use)
    cd "$(mktemp -d)"
    export XDG_CACHE_HOME="$PWD/cache"
    "$2/bin/autotune" --spec "$2/share/autotune/specs/matmul.yaml" --arch sm_87
    # A user's own kernel may include the toolkit's headers.
    cp "$2"/share/autotune/specs/own/saxpy.* .
    sed -i '1i #include <cuda_fp16.h>' saxpy.cu
    "$2/bin/autotune" --spec saxpy.yaml --arch sm_87
    cat >app.c <<'END'
#include "matmul_tuned.h"
int main(void) { return matmul_prepare(1, 1, 1, 0) != ATRT_ERROR_NO_DRIVER; }
END
    cc app.c -I"$2/include" -L"$2/lib" -Wl,-rpath,"$2/lib" -latrt -o app
    ./app
    ;;
esac
