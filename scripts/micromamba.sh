#!/bin/sh
# Runs micromamba, first fetching its makers' release into DEPS (default: build/deps) if the system has none.
# MICROMAMBA_URL names another place for that archive, such as a mirror of conda-forge, which has the same bytes.
# A minimal Debian has neither curl, wget nor bzip2. Its apt can download without root, and the perl that git brings
# can unpack.
set -eu
deps=${DEPS:-$(cd "$(dirname "$0")/.." && pwd)/build/deps}
export MAMBA_ROOT_PREFIX="${MAMBA_ROOT_PREFIX:-$deps/mamba}"
has() { command -v "$1" >/dev/null; }
has micromamba && exec micromamba "$@"

fail() {
    echo "$1" >&2
    exit 1
}

# download URL FILE
download() {
    if has curl; then
        curl --fail --silent --show-error --location --output "$2" "$1"
    elif has wget; then
        wget --no-verbose --output-document "$2" "$1"
    elif has /usr/lib/apt/apt-helper; then
        /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User="$(id -un)" download-file "$1" "$2"
    else
        fail "Fetching needs curl, wget or apt."
    fi
}

decompress() {
    if has bzip2; then
        bzip2 --decompress
    else
        # shellcheck disable=SC2016 # perl's variable
        perl -MIO::Uncompress::Bunzip2=:all -e 'bunzip2("-", "-", MultiStream => 1) or die "$Bunzip2Error\n"'
    fi
}

if [ ! -x "$deps/bin/micromamba" ]; then
    case $(uname -m) in
    x86_64) platform=linux-64 sha256=8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd ;;
    aarch64) platform=linux-aarch64 sha256=e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f ;;
    *) fail "Fetching works on x86_64 and aarch64, and this is $(uname -m)." ;;
    esac
    release=2.9.0-0
    url=${MICROMAMBA_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/$release/micromamba-$platform.tar.bz2}
    echo "Fetching micromamba from $url into $deps/bin" >&2
    mkdir -p "$deps/bin"
    work=$(mktemp -d "$deps/download.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    download "$url" "$work/archive" >&2 ||
        fail "Cannot download micromamba. That takes a network, and the system's certificates (ca-certificates).
Put micromamba on the PATH, or set MICROMAMBA_URL to conda-forge's $platform/micromamba-$release.tar.bz2."
    [ "$(sha256sum <"$work/archive")" = "$sha256  -" ] || fail "The download of micromamba has the wrong checksum."
    decompress <"$work/archive" | tar -x -C "$work" bin/micromamba
    mv "$work/bin/micromamba" "$deps/bin/"
    rm -r "$work"
fi
exec "$deps/bin/micromamba" "$@"
