#!/bin/bash
# Usage: search.sh BUILD FOLDER [REPLAY OPTION]...
# Replays each FOLDER/*.csv with 20 seeds, from FIRST_SEED (default 0), and prints the median number of evaluations to
# come within 5% of the best time. Failures count, and a search that is not there after LIMIT (default 400) counts as
# LIMIT. Then it times 400 evaluations of the largest space.
set -euo pipefail
autotune=$1/autotune
folder=$2
shift 2
first=${FIRST_SEED:-0}
limit=${LIMIT:-400}

# Reads a CSV file whose cells are plain.
best_time() {
    awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
             $column["status"] == "ok" && (!best || $column["time_ms"] < best) { best = $column["time_ms"] }
             END { print best }' "$1"
}

evaluations_to_reach() {
    awk -v best="$1" -F '"time_ms": ' 'NF == 2 && !reached { count++; reached = $2 + 0 > 0 && $2 + 0 <= 1.05 * best }
                                       END { print count }'
}

printf '%-36s %8s %8s\n' space median worst
for space in "$folder"/*.csv; do
    best=$(best_time "$space")
    for ((seed = first; seed < first + 20; seed++)); do
        "$autotune" replay "$space" --seed "$seed" --max-evals "$limit" --json - "$@" | evaluations_to_reach "$best"
    done | sort -n | awk -v name="$(basename "$space" .csv)" \
        '{ count[NR] = $1 } END { printf "%-36s %8.1f %8d\n", name, (count[10] + count[11]) / 2, count[20] }'
done | awk '{ print; sum += log($(NF - 1)) } END { printf "%-36s %8.1f\n", "geometric mean", exp(sum / NR) }'

largest=$(wc -l "$folder"/*.csv | sort -n | awk '$2 != "total" { sub(/^ *[0-9]+ /, ""); name = $0 } END { print name }')
echo "400 evaluations of $(basename "$largest"), with the address space limited to 200 MB:"
TIMEFORMAT='  %R s, of which %U s user'
time (ulimit -v 195000 && "$autotune" replay "$largest" --max-evals 400 "$@" >/dev/null)
