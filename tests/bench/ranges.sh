#!/bin/bash
# Usage: ranges.sh BUILD [PART...]
# How close a header for a range comes to tuning each shape by itself, back to back. A part is f32, i8, mma, map, reduce
# or stencil; the default is all of them. SHAPES (default 8) is how many unseen shapes are then tuned in full. FLAGS go
# to the tuning of the range. Leaves its files in BUILD/bench/ranges.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
shift
[ $# -eq 0 ] && set -- f32 i8 mma map reduce stencil
read -ra flags <<<"${FLAGS:-}"
mkdir -p "$build/bench/ranges"
cd "$build/bench/ranges"

# Takes a spec's name, and then the command and its flags.
on_spec() {
    "$build/autotune" "${@:2}" --spec "$1.yaml" --db "$1.db" --json "$1.json" >>"$1.log" 2>&1 || { cat "$1.log"; exit 1; }
}

matrices='{M: 1..8192, N: 256..12288 by 128, K: 256..12288 by 128}'
for part in "$@"; do
    case $part in
    f32) start='kernel: matmul' range=$matrices ;;
    i8) start=$'kernel: matmul\ndtype: i8\nlayout: nt' range=$matrices ;;
    mma) start=$'kernel: matmul\ndtype: f16\nstrategies: [mma]' range=$matrices ;;
    map) start=$(sed '/^name:/d; /^shapes:/,$d' "$root/specs/vector_add.yaml") range='{n: 1000..2**27}' ;;
    reduce) start=$(sed '/^name:/d; /^shapes:/,$d' "$root/specs/sum.yaml") range='{n: 1000..2**27}' ;;
    stencil)
        start=$(sed '/^name:/d; /^shapes:/,$d' "$root/specs/jacobi.yaml")
        range='{rows: 64..8192, cols: 64..8192, steps: 4}'
        ;;
    *) echo "unknown part $part" >&2 && exit 2 ;;
    esac
    printf '%s\nshapes: [%s]\n' "$start" "$range" >"${part}_range.yaml"
    began=$SECONDS
    rm -f "$part"_{range,each}.{db,log}
    on_spec "${part}_range" "${flags[@]}"
    echo "== $part: the range took $((SECONDS - began)) s"
    { echo "$start" && python3 "$root/tests/bench/ranges.py" list "${part}_range.json" "${SHAPES:-8}"; } >"${part}_each.yaml"
    on_spec "${part}_each"
    on_spec "${part}_each" bench --back-to-back
    python3 "$root/tests/bench/ranges.py" compare "${part}_range.json" "${part}_each.json"
done
