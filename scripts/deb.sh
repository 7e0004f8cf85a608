#!/bin/sh
# Usage: deb.sh BUILD VERSION
# Packs what `make install` installs as BUILD/autotune_VERSION_ARCH.deb. CUDA's libraries are found at run time, from
# wherever they were installed, so the package does not depend on them. It holds those that had to be fetched.
set -eu
build=$1 version=$2
root=$build/deb
rm -rf "$root"
umask 022
scripts/install.sh "$build" "$root" /usr "$version" >/dev/null

depends="libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d' ' -f2))"
needed=$(readelf -d "$build/autotune")
case $needed in *libyaml*) depends="$depends, libyaml-0-2" ;; esac
case $needed in *libsqlite3*) depends="$depends, libsqlite3-0" ;; esac
architecture=$(dpkg --print-architecture)

mkdir "$root/DEBIAN"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
cat >"$root/DEBIAN/control" <<END
Package: autotune
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Depends: $depends
Section: devel
Priority: optional
Description: CUDA kernel generator and autotuner
 Expands a YAML spec into kernel variants, verifies and times them on the GPU,
 and writes the winners as a C header for the libatrt runtime.
END
dpkg-deb --root-owner-group --build "$root" "$build/autotune_${version}_$architecture.deb"
