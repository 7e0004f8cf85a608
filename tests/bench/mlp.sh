#!/bin/bash
# Usage: mlp.sh BUILD [FLAG...]
# Tunes the MLP example, and times it beside a chain of cuBLASLt calls and beside PyTorch.
# shellcheck source=tests/bench/applications/start.sh
. "$(dirname "$0")/applications/start.sh"

for name in mlp_f32 mlp_f16 mlp_i8; do tune "$root/runtime/examples/mlp/$name.yaml" --shared "$name.so"; done
echo "== Beside a cuBLASLt chain in a graph"
"${CC:-cc}" -O2 -c "$root/runtime/examples/mlp/model.c"
beside_library mlp model.o -lcublasLt

echo "== Beside PyTorch eager"
if python3 -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
    python3 "$sources/mlp_eager.py"
else
    echo "skipped: there is no PyTorch for this GPU"
fi
