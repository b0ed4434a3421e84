# shellcheck shell=bash
# Sourced by the scripts that build the dredge command, in place of common.sh.
# Cargo would repeat RocksDB's 15-minute C++ build for every profile, so it is built once and linked.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_libclang() {
    if [[ -z ${LIBCLANG_PATH:-} ]] && ! ldconfig -p | grep 'libclang[-.][0-9s]' >/dev/null; then
        printf 'libclang is not installed. On Debian or Ubuntu, run:\n  %s\n' \
            'sudo apt-get install libclang-dev' >&2
        exit 1
    fi
}

# build_rocksdb FOLDER
build_rocksdb() {
    local flags=-O2 work=$1.build
    # Without these, CRC32C runs in software. Every x86-64 processor since 2011 has them.
    [[ $(uname -m) != x86_64 ]] || flags+=' -msse4.2 -mpclmul'
    echo 'Building RocksDB, once. It takes about 15 minutes on 2 cores.' >&2
    CXXFLAGS=$flags CARGO_TARGET_DIR=$work cargo build --quiet --release --locked \
        --manifest-path native/offline/Cargo.toml --package librocksdb-sys
    mkdir -p "$1"
    mv "$work"/release/build/librocksdb-sys-*/out/lib{snappy,rocksdb}.a "$1"
    rm -rf "$work"
}

need_rocksdb() {
    need c++ 'sudo apt-get install build-essential'
    need_libclang
    local version folder
    version=$(sed -n '/^name = "librocksdb-sys"/{n;s/version = "\(.*\)"/\1/p}' Cargo.lock)
    folder=$DREDGE_CACHE/rocksdb-$version
    [[ -f $folder/librocksdb.a ]] || build_rocksdb "$folder"
    export ROCKSDB_LIB_DIR=$folder ROCKSDB_STATIC=1 SNAPPY_LIB_DIR=$folder SNAPPY_STATIC=1
}
