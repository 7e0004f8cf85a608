#!/bin/sh
# Usage: install.sh BUILD DESTDIR PREFIX VERSION
set -eu
build=$1 prefix=$3 version=$4
case $prefix in
/*) ;;
\~ | \~/*) prefix=$HOME${prefix#\~} ;; # only some shells expand it after PREFIX=
*) prefix=$PWD/$prefix ;;
esac
root=$2$prefix

install -D -m 755 "$build/autotune" "$root/bin/autotune"

# What was fetched comes along, so that the installation outlives the checkout.
deps=$(realpath --canonicalize-missing "${DEPS:-build/deps}")
ldd "$build/autotune" | sed -n 's|.* => \(.*\) (0x.*|\1|p' | while IFS= read -r library; do
    case $library in "$deps"/*) install -D -m 755 -t "$root/lib/autotune" "$library" ;; esac
done
rm -rf "$root/lib/autotune/cuda"
if [ -d "$build/cuda" ]; then
    echo "Copying the fetched CUDA libraries into $root/lib/autotune/cuda"
    mkdir -p "$root/lib/autotune/cuda/lib"
    for name in nvrtc cupti nvperf cublasLt; do
        find "$build"/cuda/targets/*/lib -maxdepth 1 -name "lib$name*.so*" -exec cp -P -t "$root/lib/autotune/cuda/lib" {} +
    done
    cp -RL "$build"/cuda/targets/*/include "$root/lib/autotune/cuda/"
fi

install -D -m 644 runtime/atrt.h "$root/include/atrt.h"
install -D -m 644 "$build/libatrt.a" "$root/lib/libatrt.a"
install -D -m 755 "$build/libatrt.so.1" "$root/lib/libatrt.so.1"
ln -sf libatrt.so.1 "$root/lib/libatrt.so"

mkdir -p "$root/lib/pkgconfig" "$root/lib/cmake/autotune" "$root/share/autotune"
{
    printf 'prefix=%s\n' "$prefix" | sed 's/ /\\ /g'
    sed "s/@VERSION@/$version/" scripts/package/atrt.pc.in
} >"$root/lib/pkgconfig/atrt.pc"
install -m 644 scripts/package/*.cmake "$root/lib/cmake/autotune/"
sed "s/@VERSION@/$version/" scripts/package/autotuneConfigVersion.cmake.in >"$root/lib/cmake/autotune/autotuneConfigVersion.cmake"
# In a unit's command line, systemd expands % and splits at spaces outside quotes.
mkdir -p "$root/lib/systemd/system"
program=$(printf '%s' "$prefix/bin/autotune" | sed 's/%/%%/g; s/[\\&|]/\\&/g')
sed "s|@PROGRAM@|$program|" scripts/package/autotune-retune.service.in >"$root/lib/systemd/system/autotune-retune.service"
install -m 644 scripts/package/autotune-retune.timer "$root/lib/systemd/system/"
cp -R specs "$root/share/autotune/"
install -D -m 644 -t "$root/share/doc/autotune" README.md
cp -R --parents docs runtime/examples "$root/share/doc/autotune/"
install -D -m 644 scripts/package/autotune.bash "$root/share/bash-completion/completions/autotune"
mkdir -p "$root/share/man/man1"
scripts/manual.sh "$build/autotune" >"$root/share/man/man1/autotune.1"
echo "Installed autotune $version under $root"
