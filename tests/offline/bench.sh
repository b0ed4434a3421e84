#!/usr/bin/env bash
# ./dev bench offline|defrag [--rounds N] [SECTION...]: the dredge command beside RocksDB's own calls.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/rocksdb.sh"

scripts/cli.sh >&2
need_rocksdb
cargo build --release --locked --package dredge --package dredge-offline --example bench
exec "$CARGO_TARGET_DIR/release/examples/bench" "$1" "$DREDGE_CACHE/bench/offline" "${@:2}"
