#!/usr/bin/env bash
# ./dev bench engine [--rounds N] [SECTION...]: Dredge beside RocksDB's own calls.
# shellcheck source=tests/engine/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

run_on 6 Benchmark "$DREDGE_CACHE/bench" "$@"
