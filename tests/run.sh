#!/bin/sh
# Usage: tests/run.sh BUILD [PATTERN...]
# Runs the built test programs whose names, such as unit/test_expr, contain a pattern. Ends with the totals.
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
export SOURCE_DIR BUILD_DIR XDG_CACHE_HOME="$work/cache" CMOCKA_MESSAGE_OUTPUT=TAP

passed=0 failed=0 skipped=0
for source in "$SOURCE_DIR"/tests/*/test_*.c; do
    name=${source#"$SOURCE_DIR/tests/"}
    name=${name%.c}
    wanted=false
    for pattern in "$@"; do
        case $name in *"$pattern"*) wanted=true ;; esac
    done
    $wanted || continue

    # shellcheck disable=SC2086 # EMULATOR is a command with its options
    ${EMULATOR:-} "$BUILD_DIR/tests/$name" >"$work/log" 2>&1
    status=$?
    skips=$(grep -cE '^(not )?ok [0-9]+ .*# SKIP' "$work/log")
    passes=$(grep -v '# SKIP' "$work/log" | grep -cE '^ok [0-9]+')
    failures=$(grep -v '# SKIP' "$work/log" | grep -cE '^not ok [0-9]+')
    # A crash or a sanitizer's report at exit fails no test by name.
    if [ "$failures" -eq 0 ] && { [ "$status" -ne 0 ] || [ $((passes + skips)) -eq 0 ]; }; then failures=1; fi
    if [ "$failures" -gt 0 ]; then
        grep -vE '^ok [0-9]+ - ' "$work/log"
    else
        grep -E '^# (skipped|note):' "$work/log" | sort -u
    fi
    echo "$name: $passes ok, $failures not ok, $skips skipped"
    passed=$((passed + passes)) failed=$((failed + failures)) skipped=$((skipped + skips))
done

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ $((passed + skipped)) -gt 0 ]
