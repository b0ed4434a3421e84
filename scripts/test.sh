#!/usr/bin/env bash
# Runs everything that CI runs, the tests on a Fluss cluster, or one Java test class.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"

[[ $# -le 1 ]] || bad_usage './dev test [cluster|CLASS[#METHOD]]'

# Some tests need what Fluss has from 1.0 on, such as a row TTL.
groups=(-DexcludedGroups=fluss-1.0)
if [[ -n ${DREDGE_FLUSS_SERVER:-} ]] && grep -qa RowTtlCompactionFilter "${DREDGE_FLUSS_SERVER%%:*}"; then
    groups=()
fi

build_for_tests() {
    # The cluster tests run what is in dist/, as users do.
    scripts/build.sh
    cargo build --release --locked --example faulty
    DREDGE_PROMETHEUS=$(scripts/tools/fetch.sh prometheus=2.34.0)/bin/prometheus
    export DREDGE_PROMETHEUS
}

if [[ $* == cluster ]]; then
    build_for_tests
    maven --projects ../tests/cluster --also-make "${groups[@]}" test
    exit
fi

if [[ $# -eq 1 ]]; then
    source_file=$(find java tests -path '*/src/test/java/*' -name "${1%%#*}.java" -print -quit)
    [[ -n $source_file ]] || bad_usage './dev test CLASS, where CLASS is the name of a Java test class'
    build_for_tests
    maven --projects "../${source_file%%/src/test/*}" --also-make \
        "-Dtest=$1" -Dsurefire.failIfNoSpecifiedTests=false test
    exit
fi

rust_tests() {
    nice cargo test --workspace --exclude dredge --exclude dredge-offline --locked
    # In the profile of dist/, so that their many dependencies are compiled once.
    nice cargo test --release --package dredge --package dredge-offline --locked
}

scripts/lint.sh
need_rocksdb
build_for_tests

# The Java tests often wait for servers, so the Rust tests run beside them. Job control gives them
# a process group of their own, which can be ended as one.
log=$(mktemp)
set -m
rust_tests </dev/null >"$log" 2>&1 &
rust=$!
set +m
trap 'kill -- "-$rust" 2>/dev/null || true; rm -f "$log"' EXIT

failed=()
tests/offline/wide_columns/run.sh 24 || failed+=(Python)
maven "${groups[@]}" test || failed+=(Java)
wait "$rust" || failed+=(Rust)
cat "$log"
if [[ ${#failed[@]} -gt 0 ]]; then
    printf '%s tests failed. Their output is above.\n' "${failed[@]}" >&2
    exit 1
fi
echo 'All linters and tests passed.'
