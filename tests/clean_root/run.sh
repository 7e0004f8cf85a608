#!/bin/sh
# Usage: run.sh [PATTERN...]
# Tries the last commit as a stranger would: in a fresh Debian that has only a compiler, make and git, and without root.
# The patterns narrow `make test`. Run it as root, with debootstrap installed. MIRROR names a Debian mirror, and BASE
# a folder in which to keep the fresh Debian between runs. Of this machine, it gets only what reaching the network
# takes: the resolver, the proxies, the certificates and MICROMAMBA_URL.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
if [ "$(id -u)" -ne 0 ] || ! command -v debootstrap >/dev/null; then
    echo "This needs root, and debootstrap." >&2
    exit 2
fi
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root base=${BASE:-$work/base}

if [ ! -x "$base/usr/bin/git" ]; then
    echo "== debootstrap"
    debootstrap --variant=minbase --include=gcc,libc6-dev,make,git bookworm "$base" ${MIRROR:+"$MIRROR"} >"$work/log" ||
        { tail "$work/log" && exit 1; }
fi
cp -a "$base" "$root"
for file in /etc/resolv.conf /etc/hosts /etc/ssl/certs/ca-certificates.crt; do install -D -m 644 "$file" "$root$file"; done
chroot "$root" useradd --create-home stranger
git -C "$checkout" bundle create --quiet "$root/srv/autotune.bundle" HEAD
install -m 755 "$checkout/tests/clean_root/stranger.sh" "$root/srv/"

# inside USER COMMAND...: the mount of /proc ends with the command.
inside() {
    user=$1
    shift
    unshare --fork --pid --kill-child --mount-proc="$root/proc" chroot --userspec="$user:$user" "$root" \
        env -i HOME="/home/$user" PATH=/usr/sbin:/usr/bin ${https_proxy:+https_proxy="$https_proxy"} \
        ${http_proxy:+http_proxy="$http_proxy"} ${no_proxy:+no_proxy="$no_proxy"} \
        ${MICROMAMBA_URL:+MICROMAMBA_URL="$MICROMAMBA_URL"} "$@"
}

status=0
inside stranger /srv/stranger.sh build
inside stranger /srv/stranger.sh test "$*" || status=1
inside stranger /srv/stranger.sh package
inside stranger /srv/stranger.sh use /home/stranger/.local
rm -r "$root/home/stranger/.local"
inside root sh -c 'dpkg --install /home/stranger/autotune_*.deb'
inside stranger /srv/stranger.sh use /usr
[ $status -eq 0 ] && echo "Everything works in a clean root."
