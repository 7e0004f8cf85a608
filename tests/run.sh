#!/bin/sh
# Usage: tests/run.sh BUILD [PATTERN...]
# Runs the built test programs whose names, such as unit/test_expr, contain a pattern, and none of those in EXCEPT.
# Prints each one's processor time, and ends with the totals.
# The programs that only ask whether things compile share a cubin cache. SHARED_CACHE names one that outlasts the run.
# EMULATOR, such as qemu-aarch64, runs programs that were built for another machine.
set -u
SOURCE_DIR=$(cd "$(dirname "$0")/.." && pwd)
BUILD_DIR=$(cd "$1" && pwd)
shift
[ $# -eq 0 ] && set -- test_

toolkit=$("$SOURCE_DIR/scripts/dependencies.sh" toolkit) || exit 1
[ -n "$toolkit" ] && export CUDA_HOME="$toolkit"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export SOURCE_DIR BUILD_DIR CMOCKA_MESSAGE_OUTPUT=TAP

for source in "$SOURCE_DIR"/tests/*/test_*.c; do
    name=${source#"$SOURCE_DIR/tests/"}
    for pattern in ${EXCEPT:-}; do
        case ${name%.c} in *"$pattern"*) continue 2 ;; esac
    done
    for pattern in "$@"; do
        case ${name%.c} in *"$pattern"*) echo "${name%.c}" && break ;; esac
    done
done >"$work/names"

# run_programs AT_ONCE: each gets a folder for its log, its status and a cubin cache.
run_programs() {
    # shellcheck disable=SC2016 # for the inner shell, where EMULATOR is a command with its options
    xargs -r -P "$1" -I NAME sh -c 'mkdir -p "$0/$1"
        cache=$0/$1/cache
        case $1 in
        compile/* | cli/*_specs | cli/test_cases | cli/test_consumers | cli/test_estimate | cli/test_examples | \
            cli/test_import_cublaslt | cli/test_init | cli/test_warnings) cache=${SHARED_CACHE:-$0/cache} ;;
        esac
        XDG_CACHE_HOME=$cache ${EMULATOR:-} "$BUILD_DIR/tests/$1" >"$0/$1/log" 2>&1
        echo $? >"$0/$1/status"
        times >"$0/$1/times"' "$work" NAME
}
# One more than there are cores, because many programs wait out time limits. The order mixes those with the busy ones,
# and ends with short ones, so that no core is left idle for long.
{
    grep -vE '^(gpu|cli|unit)/' "$work/names" | sort -t / -k 2
    grep -E '^(cli|unit)/' "$work/names"
} | run_programs $(($(nproc) + 1))
grep '^gpu/' "$work/names" | run_programs 1

passed=0 failed=0 skipped=0
while read -r name; do
    status=$(cat "$work/$name/status")
    skips=$(grep -cE '^(not )?ok [0-9]+ .*# SKIP' "$work/$name/log")
    passes=$(grep -v '# SKIP' "$work/$name/log" | grep -cE '^ok [0-9]+')
    failures=$(grep -v '# SKIP' "$work/$name/log" | grep -cE '^not ok [0-9]+')
    # A crash or a sanitizer's report at exit fails no test by name.
    if [ "$failures" -eq 0 ] && { [ "$status" -ne 0 ] || [ $((passes + skips)) -eq 0 ]; }; then failures=1; fi
    if [ "$failures" -gt 0 ]; then
        grep -vE '^ok [0-9]+ - ' "$work/$name/log"
    else
        grep -E '^# (skipped|note):' "$work/$name/log" | sort -u
    fi
    seconds=$(awk -F '[ms ]+' 'END { printf "%.0f", 60 * ($1 + $3) + $2 + $4 }' "$work/$name/times")
    echo "$name: $passes ok, $failures not ok, $skips skipped, $seconds s"
    passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
done <"$work/names"

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ $((passed + skipped)) -gt 0 ]
