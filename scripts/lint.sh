#!/bin/sh
# Usage: lint.sh c|shell|python [FILE...]
# Runs clang-tidy, shellcheck, or ruff and mypy, on the files named or on all of that language.
set -eu
cd "$(dirname "$0")/.."
language=${1:-}
[ $# -gt 0 ] && shift

# files PATTERN...: what git knows or would add.
files() { git ls-files --cached --others --exclude-standard -- "$@"; }

lint_c() {
    # The ONNX decoder includes a header that the build generates.
    export ONNX_FLAGS=
    [ -e build/onnx/onnx.pb-c.h ] && ONNX_FLAGS='-DHAVE_PROTOBUF_C -isystem build/onnx'
    # The report of a clean file only counts what was suppressed in system headers.
    # shellcheck disable=SC2016
    printf '%s\n' "$@" | xargs -P "$(nproc)" -I FILE sh -c '
        report=$(clang-tidy --quiet "$0" -- $ANALYZER_FLAGS -std=c11 -D_GNU_SOURCE -I. -Iruntime $ONNX_FLAGS 2>&1) && exit
        printf "%s\n" "$report" | grep -v "warnings* generated"
        exit 1' FILE
}

lint_python() {
    [ $# -eq 0 ] && return
    tools=build/deps/python
    if [ ! -x "$tools/bin/mypy" ]; then
        echo "Fetching ruff and mypy from PyPI into $tools" >&2
        python3 -m venv "$tools"
        "$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.8.6 mypy==1.14.1 types-PyYAML
    fi
    "$tools/bin/ruff" check --no-cache --line-length 120 --select E,F,W,I,B,UP "$@"
    "$tools/bin/mypy" --cache-dir build/mypy --no-namespace-packages --ignore-missing-imports --disallow-untyped-defs "$@"
}

# No file of the project has a space in its name.
# shellcheck disable=SC2046
case $language in
c)
    export ANALYZER_FLAGS=
    if [ $# -eq 0 ]; then
        # A program on a generated header cannot be read before that header exists.
        set -- $(files '*.c' | xargs grep -LE '^#include (".*_tuned\.h"|HEADER)')
        # At its usual depth of 225,000 nodes a function, the analyzer takes over 20 minutes of processor time on them all.
        ANALYZER_FLAGS='-Xclang -analyzer-config -Xclang max-nodes=35000'
    fi
    lint_c "$@"
    ;;
shell)
    [ $# -gt 0 ] || set -- $(files '*.sh' '*.bash' .ci/run)
    shellcheck "$@"
    ;;
python)
    [ $# -gt 0 ] || set -- $(files '*.py')
    lint_python "$@"
    ;;
*)
    echo "Usage: $0 c|shell|python [FILE...]" >&2
    exit 2
    ;;
esac
