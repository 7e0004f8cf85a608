#!/bin/bash
# Usage: bits.sh BUILD [PART...]
# Matmul with fewer bits against cuBLASLt, back to back over rotating operands, each from an empty cache and store. The
# parts are u4, split, split_suite, fp8 and fp8_suite; the default is all of them. Each has the shapes of its
# example in specs/, and a suite the twelve of specs/matmul_f16.yaml.
# FLAGS, such as "--budget 30s", go to every tuning. Leaves its files in BUILD/bench/bits.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
[ $# -eq 0 ] && set -- u4 split split_suite fp8 fp8_suite
mkdir -p "$build/bench/bits"
cd "$build/bench/bits"

# Takes a name, the spec's options and its shapes, and then flags for the tuning.
measure() {
    local name=$1
    printf 'kernel: matmul\n%b\nshapes:\n%s\n' "$2" "$3" >"$name.yaml"
    shift 3
    rm -rf cache "$name.db"
    export XDG_CACHE_HOME=$PWD/cache
    # shellcheck disable=SC2086 # FLAGS is a list
    "$build/autotune" --spec "$name.yaml" --db "$name.db" --json "$name.json" ${FLAGS:-} "$@" 2>"$name.log" ||
        { cat "$name.log"; exit 1; }
    grep -E '"(compiled|statuses|seconds)"' "$name.json" | tr -d '\n'
    echo
    "$build/autotune" bench --spec "$name.yaml" --db "$name.db" --back-to-back 2>>"$name.log"
}

shapes_of() { grep '^  - ' "$root/specs/$1.yaml"; }
suite=$(shapes_of matmul_f16)
prompt='  - {M: 2048, N: 11008, K: 4096}'
fp8='dtype: e4m3\nout_dtype: bf16\nlayout: nt'
for part in "$@"; do
    echo "== $part"
    case $part in
    u4)
        measure u4 'dtype: f16\nlayout: nt\nweights: u4\ngroup: 128' "$(shapes_of linear_u4)"$'\n'"$prompt"
        echo "== its peer is cuBLASLt's column here, for the same shapes in f16"
        measure f16 'dtype: f16\nlayout: nt' '  - {M: [1, 16, 64, 2048], N: 11008, K: 4096}' --max-evals 2
        ;;
    split) measure split 'math: split' "$(shapes_of matmul_split)" ;;
    split_suite) measure split_suite 'math: split' "$suite" ;;
    fp8) measure fp8 "$fp8" "$(shapes_of matmul_fp8)" ;;
    fp8_suite) measure fp8_suite "$fp8" "$suite" ;;
    *) echo "there is no part '$part'" >&2 && exit 2 ;;
    esac
done
