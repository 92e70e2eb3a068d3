# shellcheck shell=bash
# What every check starts with: the repository's root as its folder, and the tools on its path.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export VENV=${VENV:-$PWD/.venv}
PATH=$VENV/bin:$PATH
JOBS=${JOBS:-$(nproc)}

skip() {
    echo "skipped: $*"
    exit 77
}

fail() {
    echo "$*" >&2
    exit 1
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$output"
}

# configure NAME [CMAKE FLAG...] prepares build-ci/NAME, with warnings as errors.
configure() {
    quietly cmake -S . -B "build-ci/$1" -G Ninja -DTRILOBE_WERROR=ON "${@:2}"
}

# build NAME [TARGET...]
build() {
    quietly ninja -C "build-ci/$1" -j "$JOBS" -k 10 --quiet "${@:2}"
}

# The sanitizers of gcc 12 and clang 14 crash at random where the kernel randomizes 32 address bits.
with_fixed_addresses() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

# tidy_for TRIPLE HEADERS FILE...: clang-tidy on another system's files, with zig's headers for it.
tidy_for() {
    quietly clang-tidy --quiet "${@:3}" -- --target="$1" -std=c11 -Isrc -Iinclude -Icli -nostdlibinc \
        -isystem "$(echo build-tools/lib/python*/site-packages/ziglang/lib/libc/include/"$2")"
}

needs_test_build() {
    [ -x build/trilobe ] || fail "there is no build: run .ci/checks/test first"
}

# Sets `scratch` to a folder outside the checkout, which lasts until the check ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# expect WANTED COMMAND... fails unless the command succeeds and prints what the pattern says.
expect() {
    local printed
    printed=$("${@:2}" 2>&1) || fail "${*:2} failed: $printed"
    # shellcheck disable=SC2053
    [[ $printed == $1 ]] || fail "${*:2} printed '$printed', not '$1'"
    echo "ok: ${*:2}"
}
