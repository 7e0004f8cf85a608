#!/bin/bash
# Usage: conjugate_gradient.sh BUILD [FLAG...]
# Tunes the conjugate gradient example, and times its iteration beside the same in cuBLAS calls.
# shellcheck source=tests/bench/applications/start.sh
. "$(dirname "$0")/applications/start.sh"

for name in matvec advance; do tune "$root/runtime/examples/conjugate_gradient/$name.yaml"; done
echo "== Beside cuBLAS"
beside_library conjugate_gradient -lcublas
