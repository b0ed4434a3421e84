#!/usr/bin/env bash
# stubs.sh VERSION FOLDER: fills the folder with libraries that have only the symbols of that glibc.
# What is linked against them runs there, whatever the build host has. Zig makes them, and is then deleted.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

version=$1 folder=$2
if ! python3 -m pip --version >/dev/null 2>&1; then
    printf 'pip is not installed. On Debian or Ubuntu, run:\n  sudo apt-get install python3-pip\n' >&2
    exit 1
fi

mkdir -p "$DREDGE_CACHE"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
stubs=$work/stubs
mkdir "$stubs"

echo "Making link stubs of glibc $version with Zig, once." >&2
PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --no-user --no-warn-script-location \
    --require-hashes --requirement scripts/glibc/requirements.txt --target "$work/zig"

zig_cc() {
    ZIG_GLOBAL_CACHE_DIR=$work/cache ZIG_LOCAL_CACHE_DIR=$work/cache \
        "$work/zig/ziglang/zig" cc -target "$(uname -m)-linux-gnu.$version" -O2 -fPIC "$@"
}
zig_cc -c scripts/glibc/c23.c -o "$work/c23.o"
# Linking anything leaves the stubs in Zig's cache.
zig_cc -shared "$work/c23.o" -o "$work/anything.so"

for name in c dl ld m pthread rt util; do
    cp "$work"/cache/o/*/"lib$name".so.? "$stubs/lib$name.so"
done
cp "$work"/cache/o/*/libc_nonshared.a "$stubs"
ar rcs "$stubs/libc23.a" "$work/c23.o"
# As in a real glibc, libc.so is a linker script that names the parts.
mv "$stubs/libc.so" "$stubs/libc.so.6"
echo 'GROUP(libc.so.6 libc_nonshared.a libc23.a AS_NEEDED(libld.so))' >"$stubs/libc.so"

mv --no-target-directory "$stubs" "$folder"
