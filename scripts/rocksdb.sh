# shellcheck shell=bash
# Sourced by the scripts that build the dredge command, in place of common.sh.
# Cargo would repeat RocksDB's long C++ build for every profile, so it is built once and linked.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# For RocksDB's Rust bindings, which are generated in each build.
need_libclang() {
    local folder headers
    folder=$(scripts/tools/fetch.sh libclang13=18.1.8)
    export LIBCLANG_PATH=$folder/lib/libclang.so.13
    # The library comes without stddef.h and its like, and the C compiler has them.
    headers=$(cc -print-file-name=include)
    export BINDGEN_EXTRA_CLANG_ARGS="-isystem ${headers@Q}"
}

crate_folder() {
    local manifest
    manifest=$(cargo metadata --locked --format-version 1 --filter-platform host-tuple |
        grep -o '"[^"]*/librocksdb-sys-[^"/]*/Cargo.toml"' | tr -d '"')
    dirname "$manifest"
}

# copy_crate FOLDER: librocksdb-sys, with its C++ files joined into a few large ones. Each header is then
# parsed once for many files, as in RocksDB's own unity build, and the build takes half the time.
copy_crate() {
    local list
    cp -R "$(crate_folder)" "$1"
    # So that it is compiled against the codecs' versions that the command links.
    cp Cargo.lock "$1"
    printf '\n[workspace]\n' >>"$1/Cargo.toml"
    list=$1/rocksdb_lib_sources.txt
    sed '/build_version/d; /^$/d; s/.*/#include "&"/' "$list" |
        split --lines 16 --additional-suffix .cc - "$1/rocksdb/joined_"
    basename --multiple "$1"/rocksdb/joined_*.cc >"$list"
}

# build_rocksdb FOLDER
build_rocksdb() {
    local flags=-O2 work=$1.build features
    # Without these, CRC32C runs in software. Every x86-64 processor since 2011 has them.
    [[ $(uname -m) != x86_64 ]] || flags+=' -msse4.2 -mpclmul'
    echo 'Building RocksDB, once. It takes about 10 minutes on 2 cores.' >&2
    rm -rf "$work"
    mkdir -p "$1"
    copy_crate "$work"
    features=$(cargo tree --locked --package dredge-offline --invert librocksdb-sys --depth 0 --format '{f}')
    CXXFLAGS=$flags CARGO_TARGET_DIR=$work/target cargo build --quiet --release \
        --manifest-path "$work/Cargo.toml" --no-default-features --features "$features"
    mv "$work"/target/release/build/librocksdb-sys-*/out/lib{snappy,rocksdb}.a "$1"
    rm -rf "$work"
}

# Enough to check the Rust code. Only linking needs the library itself.
need_rocksdb_bindings() {
    need c++ 'sudo apt-get install build-essential'
    need_libclang
    local version
    version=$(sed -n '/^name = "librocksdb-sys"/{n;s/version = "\(.*\)"/\1/p}' Cargo.lock)
    rocksdb_folder=$DREDGE_CACHE/rocksdb-$version
    export ROCKSDB_LIB_DIR=$rocksdb_folder ROCKSDB_STATIC=1 SNAPPY_LIB_DIR=$rocksdb_folder SNAPPY_STATIC=1
}

need_rocksdb() {
    need_rocksdb_bindings
    if [[ ! -f $rocksdb_folder/librocksdb.a ]]; then
        # The build script compiles nothing while these are set.
        (
            unset ROCKSDB_LIB_DIR SNAPPY_LIB_DIR
            build_rocksdb "$rocksdb_folder"
        )
    fi
}

# copy_other_crates TARGET_FOLDER: other people's compiled crates, for a build of another commit.
copy_other_crates() {
    mkdir "$1"
    cp -a "$CARGO_TARGET_DIR/release" "$1"
    # Cargo would take the checkout's compiled crates for those of the commit.
    rm -r "$1"/release/.fingerprint/dredge-*
}
