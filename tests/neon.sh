#!/bin/sh
# Cross-compiles for 64-bit Arm, and holds every NEON kernel to plain C under QEMU.
#
#     tests/neon.sh [BUILD_FOLDER]
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
build=${1:-$root/build-aarch64}
cases=$((120 * ${TRILOBE_TEST_SCALE:-1}))
largest_side=100

for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
    if ! command -v $tool >/dev/null; then
        echo "skipped: no $tool; install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user"
        exit 77
    fi
done

cmake -S "$root" -B "$build" -DCMAKE_TOOLCHAIN_FILE="$root/cmake/aarch64-linux-gnu.cmake" \
    -DTRILOBE_CODECS=OFF -DTRILOBE_WERROR=ON >/dev/null
cmake --build "$build" --target test_agreement --parallel "$(nproc)" >/dev/null

# The test itself only says so if the instruction set is missing.
TRILOBE_TEST_DEVICES=cpu TRILOBE_CPU=neon qemu-aarch64 -L /usr/aarch64-linux-gnu \
    "$build/tests/test_agreement" all $cases 1 $largest_side >"$build/agreement.log"
grep "^neon: .* cases agree" "$build/agreement.log"
