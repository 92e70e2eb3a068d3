#!/bin/bash
# Installs the package in clean environments, and uses it outside the checkout.
#
#     tests/wheel.sh linux-x86_64|linux-aarch64|source|folder|git...
#
# The first three are what `make wheels` builds; QEMU runs that for AArch64. The others are
# `pip install .` and `pip install git+file://...`, which takes what is committed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1 TRILOBE_BUILD=installed TRILOBE_TEST_DEVICES=cpu

# use FOLDER [EMULATOR...]: FOLDER/bin has the Python and the command.
use() {
    "${@:2}" "$1/bin/python" - "$root/README.md" "$work" <<'END'
import importlib.resources
import pathlib
import re
import sys

import numpy as np
import trilobe

assert trilobe.__file__.startswith(sys.argv[2]), trilobe.__file__
for name in "py.typed", "_core.pyi":
    assert importlib.resources.files("trilobe").joinpath(name).is_file(), name
stripes = np.tile(np.array([10, 30], "u1")[None, :, None], (8, 4, 3))
for name in "cat.jpg", "dog.png":
    trilobe.write(name, stripes)
for kind in "webp", "tiff", "gif":
    assert (trilobe.read(trilobe.encode(stripes, kind, lossless=kind == "webp")) == stripes).all(), kind
blocks = re.findall(r"```python\n(.*?)```", pathlib.Path(sys.argv[1]).read_text("utf-8"), re.S)
exec("".join(block for block in blocks if "transformers" not in block))
assert batch.shape == (2, 3, 224, 224)
END
    "${@:2}" "$1/bin/trilobe" dog.png -o out.pgm --resize 1x1,filter=box
    [ "$(tail -c 1 out.pgm | od -An -tu1)" -eq 20 ]
}

pack() {
    "$root/build-tools/bin/python" "$root/scripts/pack.py" "$1" "$work/dist"
}

install_and_use() {
    python3 -m venv "$work/$way"
    "$work/$way/bin/pip" install "$1"
    use "$work/$way"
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
    "$1/bin/pytest" -q -p no:cacheprovider "$root"/tests/package/test_{reading_and_writing,recipes,steps}.py
}

check_under_qemu() {
    local python=$root/build-linux-aarch64/cross/libraries folder=$work/$way
    local qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$folder/runtime")
    python3 -m pip install --no-compile --target "$folder" --platform manylinux_2_34_aarch64 --platform manylinux_2_28_aarch64 \
        --python-version 3.11 --only-binary :all: "$1" pytest pillow
    mkdir "$folder/runtime" # what manylinux leaves to the system
    ln -s "$python"/lib/lib{stdc++.so.6,gcc_s.so.1,z.so.1} "$folder/runtime"
    ln -s "$python/bin/python" "$folder/bin/python"
    ln -sf "$folder/trilobe.scripts/trilobe" "$folder/bin/trilobe"
    PYTHONPATH=$folder use "$folder" "${qemu[@]}"
    PYTHONPATH=$folder "${qemu[@]}" "$folder/bin/python" -m pytest -q -p no:cacheprovider \
        "$root"/tests/package/test_{reading_and_writing,recipes}.py
}

for way; do
    case $way in
    linux-x86_64)
        "$root/scripts/cross-build" "$way"
        install_and_use "$(pack "$way")"
        check_bundle "$work/$way"
        ;;
    linux-aarch64)
        "$root/scripts/cross-build" "$way"
        check_under_qemu "$(pack "$way")"
        ;;
    source) install_and_use "$(pack source)" ;;
    folder) install_and_use "$root" ;;
    git) install_and_use "git+file://$root" ;;
    *) echo "usage: $0 linux-x86_64|linux-aarch64|source|folder|git..." >&2 && exit 2 ;;
    esac
    echo "ok: $way"
done
