#!/usr/bin/env bash
# Builds the native library of the jars as $DREDGE_LIBRARY, and checks that other machines can load it.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

recipe=$(cat scripts/glibc/* | cksum)
stubs=$DREDGE_CACHE/glibc-$OLDEST_GLIBC-${recipe%% *}
[[ -d $stubs ]] || scripts/glibc/stubs.sh "$OLDEST_GLIBC" "$stubs"

# Built alone, so that no feature that the command turns on in a shared crate reaches the library.
# The flag reaches only the last link, so every other build shares the compiled crates.
cargo rustc --release --locked --package dredge-jni --lib -- -L "native=$stubs"

# Function names are a fifth of the size. They stay beside the jars, for reading a crash report.
linked=$CARGO_TARGET_DIR/release/libdredge.so
mkdir -p dist
objcopy --only-keep-debug "$linked" dist/libdredge.debug
chmod 644 dist/libdredge.debug
objcopy --strip-all "$linked" "$DREDGE_LIBRARY"
scripts/notices.sh dredge-jni >"$DREDGE_LIBRARY.notices"

scripts/check-library.sh "$DREDGE_LIBRARY"
