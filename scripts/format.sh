#!/bin/sh
# Formats every C and CUDA file in place; with --check, only reports. The specs' own kernels stay as users wrote them.
set -eu
cd "$(dirname "$0")/.."
if [ "${1:-}" = --check ]; then set -- --dry-run --Werror; else set -- -i; fi
find gen runtime templates tests tuner \( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' \) -print0 |
    xargs -0 clang-format "$@"
