#!/usr/bin/env bash
# ./dev bench offline|defrag [--rounds N] [SECTION...]: the dredge command beside RocksDB's own calls.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/rocksdb.sh"

if [[ $1 == offline && ! -d $DREDGE_CACHE/bench/STANDARD ]]; then
    # shellcheck source=tests/engine/common.sh
    source tests/engine/common.sh
    run_on 6 Dataset "$DREDGE_CACHE/bench" STANDARD
fi
scripts/cli.sh >&2
need_rocksdb
cargo build --release --locked --package dredge --package dredge-offline --example bench
exec "$CARGO_TARGET_DIR/release/examples/bench" "$1" "$DREDGE_CACHE/bench/offline" "${@:2}"
