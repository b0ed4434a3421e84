#!/usr/bin/env bash
# Builds RocksDB's own sst_dump, once, and prints its path. The dredge command must be built first.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/rocksdb.sh"

need_rocksdb
program=$rocksdb_folder/sst_dump
if [[ ! -x $program ]]; then
    echo 'Building sst_dump, once.' >&2
    codecs=()
    for name in lz4 zstd z bz2; do
        codecs+=("$(find "$CARGO_TARGET_DIR/release/build" -name "lib$name.a" -print -quit)")
    done
    cd "$(crate_folder)/rocksdb"
    # The linker drops the parts of ldb that sst_dump never calls. bzip2 leaves one function to its user.
    {
        printf '#include "%s.cc"\n' tools/{sst_dump,sst_dump_tool,ldb_cmd} db_stress_tool/db_stress_compression_manager
        echo 'extern "C" void bz_internal_error(int) { abort(); }'
    } |
        c++ -std=c++20 -w -fno-rtti -ffunction-sections -fdata-sections -Wl,--gc-sections -I . -I include \
            -include cstdint -DNDEBUG -DOS_LINUX -DROCKSDB_PLATFORM_POSIX -DROCKSDB_LIB_IO_POSIX \
            -DHAVE_ALIGNED_NEW -DHAVE_UINT128_EXTENSION -x c++ - -x none \
            "$rocksdb_folder"/lib{rocksdb,snappy}.a "${codecs[@]}" -pthread -o "$program.new"
    mv "$program.new" "$program"
fi
echo "$program"
