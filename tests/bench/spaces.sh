#!/bin/bash
# Usage: spaces.sh BUILD
# Times `check` on spaces of 10^7 and 10^12 raw points with ten constraints. Leaves its specs in BUILD/bench/spaces.
set -euo pipefail
build=$(cd "$1" && pwd)
mkdir -p "$build/bench/spaces"
cd "$build/bench/spaces"
export XDG_CACHE_HOME=$PWD/cache
TIMEFORMAT='  %R s, of which %U s user'

# Takes a name, the knobs and the constraints.
measure() {
    echo "__global__ void mark(int n, float *y) { y[0] = n + ${2// / + }; }" >mark.cu
    {
        printf 'source: mark.cu\nargs: {y: {type: f32, size: n, role: out}}\nreference: none\nshapes: [{n: 1000}]\n'
        printf 'launch: {entry: mark, args: [n, y], grid: 1, block: 32}\ntune:\n'
        # shellcheck disable=SC2086 # a line for each word
        printf '  %s: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n' $2
        printf 'constraints:\n'
        printf '  - "%s"\n' "${@:3}"
    } >"$1.yaml"
    time "$build/autotune" check --spec "$1.yaml" --arch sm_87 | sed -n 1p
}

local_rules=('A * B <= 64' 'B * C >= 4' 'C % 2 == 0 or D > 3' 'D + E <= 16' 'E * F * G <= 512' 'A != G'
    '(A * G) % 3 != 1' 'F <= 2 * B' 'cdiv(n, A * G) >= 12' 'D * F * G >= 8')
# The worst case: each rule reads every knob, shares little with the others, and prunes almost nothing.
global_rules=()
for i in 1 2 3 4 5 6 7 8 9 10; do
    global_rules+=("((A * G + $i * B) * F + C * E + D) % (90 + $i) != 0")
done

measure local_rules 'A B C D E F G' "${local_rules[@]}"
measure global_rules 'A B C D E F G' "${global_rules[@]}"
measure sampled 'H I J K L A B C D E F G' "${local_rules[@]}"
