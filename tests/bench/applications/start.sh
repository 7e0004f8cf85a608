# shellcheck shell=bash
# Sourced by a benchmark NAME.sh with its arguments, BUILD [FLAG...]. Enters an empty BUILD/bench/NAME, with a cache of
# its own. The flags go to every tuning.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
flags=("${@:2}")
sources=$root/tests/bench/applications
folder=$build/bench/$(basename "$0" .sh)
rm -rf "$folder"
mkdir -p "$folder"
cd "$folder"
export XDG_CACHE_HOME=$PWD/cache

# tune SPEC [FLAG...]
tune() {
    "$build/autotune" --spec "$@" "${flags[@]}" 2>tuning.log || { cat tuning.log; exit 1; }
}

# beside_library NAME LINKER_ARGUMENT...: builds and runs NAME.cu.
beside_library() {
    if ! command -v nvcc >/dev/null; then
        echo "skipped: nvcc is missing"
        return
    fi
    local toolkit
    toolkit=$(dirname "$(dirname "$(readlink -f "$(command -v nvcc)")")")
    nvcc -O2 -std=c++17 -arch=native -I. -I"$root" -I"$root/runtime" "$sources/$1.cu" "${@:2}" "$build/libatrt.a" \
        -Xlinker -rpath="$toolkit/lib64" -o "$1"
    "./$1"
}
