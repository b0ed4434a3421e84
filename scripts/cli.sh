#!/usr/bin/env bash
# Builds the dredge command, with RocksDB linked in, and leaves it in dist/.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"

need_toolchains
need_rocksdb

cargo build --release --locked --package dredge
install -D -m 755 "$CARGO_TARGET_DIR/release/dredge" dist/dredge
scripts/notices.sh dredge >dist/dredge-NOTICES.txt
scripts/seal.sh
echo "Built: dist/dredge"
