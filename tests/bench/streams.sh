#!/bin/bash
# Usage: streams.sh BUILD
# Tunes specs/square_streams.yaml, and times it beside one stream and beside bare copies. FLAGS go to autotune. Leaves
# its files, the winner's timeline among them, in BUILD/bench/streams.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "$1" && pwd)
spec=$root/specs/square_streams.yaml
read -ra flags <<<"${FLAGS:-}"
rm -rf "$build/bench/streams"
mkdir -p "$build/bench/streams"
cd "$build/bench/streams"
export XDG_CACHE_HOME=$PWD/cache

sed 's/^name: .*/name: one_stream/; s/streams: \[.*/streams: [1]/; s/chunks: \[.*/chunks: [1]\n  memory: [copy]/' \
    "$spec" >one_stream.yaml
"$build/autotune" --spec "$spec" "${flags[@]}"
"$build/autotune" --spec one_stream.yaml --max-evals 8
"${CC:-cc}" -O2 -D_GNU_SOURCE -I. -I"$root" -I"$root/runtime" "$root/tests/bench/streams.c" "$build/libatrt.a" -ldl \
    -pthread -o streams
./streams
"$build/autotune" explain --spec "$spec" --trace timeline.json
