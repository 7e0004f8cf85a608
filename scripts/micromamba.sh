#!/bin/sh
# Runs micromamba, first fetching it from conda-forge into build/deps if the system has none.
set -eu
deps=$(cd "$(dirname "$0")/.." && pwd)/build/deps
export MAMBA_ROOT_PREFIX="${MAMBA_ROOT_PREFIX:-$deps/mamba}"
command -v micromamba >/dev/null && exec micromamba "$@"

if [ ! -x "$deps/bin/micromamba" ]; then
    case $(uname -m) in
    aarch64) platform=linux-aarch64 ;;
    *) platform=linux-64 ;;
    esac
    url=https://conda.anaconda.org/conda-forge/$platform/micromamba-2.9.0-0.tar.bz2
    echo "Fetching micromamba from conda-forge into $deps/bin" >&2
    mkdir -p "$deps"
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --output "$deps/micromamba.tar.bz2" "$url"
    elif command -v wget >/dev/null; then
        wget --quiet --output-document "$deps/micromamba.tar.bz2" "$url"
    else
        echo "Fetching needs curl or wget. Install one, or install libyaml, SQLite, cmocka and NVRTC yourself." >&2
        exit 1
    fi
    tar -xjf "$deps/micromamba.tar.bz2" -C "$deps" bin/micromamba
    rm "$deps/micromamba.tar.bz2"
fi
exec "$deps/bin/micromamba" "$@"
