#!/bin/bash
# Runs `make demo` and `make test` on the last commit in a minimal Debian that has only make, so
# that nothing rests on a package installed by hand. It needs root and debootstrap.
#
#     tests/bare-debian.sh [SUITE]        (default: bookworm)
set -euo pipefail
cd "$(dirname "$0")/.."
if [ "$(id -u)" != 0 ] || ! command -v debootstrap >/dev/null; then
    echo "skipped: this needs root and debootstrap"
    exit 77
fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase --include=make "${1:-bookworm}" "$root" >/dev/null
mkdir "$root/trilobe"
git archive HEAD | tar -x -C "$root/trilobe"

# It reaches the network as this machine does.
cp /etc/hosts /etc/resolv.conf "$root/etc"
cp /etc/ssl/certs/ca-certificates.crt "$root/certificates.crt"

# The mounts end with their namespace.
unshare --mount sh -ec '
    mount -t proc proc "$0/proc"
    mount -o bind,ro /sys "$0/sys"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts"
    chroot "$0" env -i PATH=/usr/sbin:/usr/bin HOME=/root PIP_CERT=/certificates.crt \
        make -C /trilobe demo test' "$root"
