#!/bin/bash
# Installs the package in clean virtual environments, and uses it outside the checkout.
#
#     tests/wheel.sh [wheel] [folder] [git]        (default: wheel)
#
# wheel   scripts/build-wheel's, which must bring its codecs; the package's tests run on it
# folder  pip install .
# git     pip install git+file://..., which takes what is committed
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1

check_module_and_command() {
    "$1/bin/python" - "$1" <<'END'
import importlib.metadata
import importlib.resources
import subprocess
import sys

import numpy as np
import trilobe

assert trilobe.__file__.startswith(sys.prefix), trilobe.__file__
installed = {each.name for each in importlib.metadata.distributions()}
assert installed - {"pip", "setuptools"} == {"numpy", "trilobe"}, installed
for name in "py.typed", "_core.pyi":
    assert importlib.resources.files("trilobe").joinpath(name).is_file(), name
stripes = np.tile(np.array([10, 30], "u1")[None, :, None], (8, 4, 3))
trilobe.write("in.png", stripes)
steps = ["--resize", "4x2,filter=box"]
subprocess.run([f"{sys.argv[1]}/bin/trilobe", "in.png", "-o", "out.png", *steps], check=True)
for result in trilobe.read("out.png"), trilobe.resize("in.png", (4, 2), filter="box"):
    assert result.shape == (2, 4, 3) and (result == 20).all(), result
END
}

check_bundle() {
    for binary in "$1"/lib/python*/site-packages/trilobe/_core.abi3.so \
        "$1"/lib/python*/site-packages/trilobe.scripts/trilobe; do
        libraries=$(ldd "$binary")
        for codec in png jpeg webp tiff gif lcms2; do
            grep -q "lib$codec.*=> $1/.*trilobe\.libs/" <<<"$libraries" ||
                { echo "$binary does not use a bundled lib$codec" >&2 && exit 1; }
        done
    done
    "$1/bin/pip" install pytest "$(grep ^pillow "$root/tests/requirements.txt")"
    TRILOBE_BUILD=installed TRILOBE_TEST_DEVICES=cpu "$1/bin/pytest" -q -p no:cacheprovider \
        "$root"/tests/package/test_{reading_and_writing,recipes,steps}.py
}

[ $# -gt 0 ] || set -- wheel
for way; do
    case $way in
    wheel) wanted=$("$root/scripts/build-wheel" "$work/dist") ;;
    folder) wanted=$root ;;
    git) wanted=git+file://$root ;;
    *) echo "usage: $0 [wheel] [folder] [git]" >&2 && exit 2 ;;
    esac
    python3 -m venv "$work/$way"
    "$work/$way/bin/pip" install "$wanted"
    check_module_and_command "$work/$way"
    [ "$way" != wheel ] || check_bundle "$work/$way"
    echo "ok: pip install $wanted"
done
