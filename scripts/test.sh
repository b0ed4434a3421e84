#!/usr/bin/env bash
# Runs everything that CI runs, or the part that the argument names.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"

usage='./dev test [quick|cluster|CRATE|FUNCTION|CLASS[#METHOD]]'
[[ $# -le 1 ]] || bad_usage "$usage"
need_toolchains

# Some tests need what Fluss has from 1.0 on, such as a row TTL.
groups=(-Dfluss.tag=fluss-1.0)
if [[ -n ${DREDGE_FLUSS_SERVER:-} ]] && grep -qa RowTtlCompactionFilter "${DREDGE_FLUSS_SERVER%%:*}"; then
    groups=()
fi

build_for_tests() {
    # The cluster tests run what is in dist/, as users do.
    scripts/build.sh
    cargo build --release --locked --example faulty
    DREDGE_PROMETHEUS=$(scripts/tools/fetch.sh prometheus=2.34.0)/bin/prometheus
    DREDGE_SST_DUMP=$(tests/offline/sst_dump.sh)
    export DREDGE_PROMETHEUS DREDGE_SST_DUMP
}

test_without_rocksdb() {
    nice cargo test --workspace --exclude dredge --exclude dredge-offline --locked --no-fail-fast
}

test_all_crates() {
    local status=0
    test_without_rocksdb || status=1
    # In the profile of dist/, so that their many dependencies are compiled once.
    nice cargo test --release --package dredge --package dredge-offline --locked --no-fail-fast || status=1
    return "$status"
}

# test_crate CRATE [ARGUMENT...]
test_crate() {
    local profile=test
    if [[ $1 == dredge || $1 == dredge-offline ]]; then
        need_rocksdb
        profile=release
    fi
    cargo test --locked --profile "$profile" --package "$@"
}

# The file that defines the Rust test of this name.
find_function() {
    grep -rlzP --include '*.rs' "#\[(tokio::)?test\]\s+(#\[.*\]\s+)*(async )?fn $1\(" \
        native tests/contract tests/imports | head -n 1
}

test_function() {
    local crate
    crate=$(cut -d / -f 2 <<<"$2")
    [[ $crate == cli ]] && crate=dredge || crate=dredge-$crate
    test_crate "$crate" -- --include-ignored "$1"
}

test_class() {
    build_for_tests
    run_java_tests "../${2%%/src/test/*}" "$1" | tee "$log"
    # Maven cannot check this itself: the other modules have no such test.
    if ! grep -q 'Tests run: [1-9]' "$log"; then
        echo "No test is named $1. Check the class and the method." >&2
        exit 1
    fi
}

# beside RUST_TESTS MAVEN_ARGUMENT...
# The Java tests often wait, so the Rust tests run beside them.
beside() {
    # Job control gives them a process group of their own, which can be ended as one.
    set -m
    "$1" </dev/null >"$log" 2>&1 &
    rust=$!
    set +m
    trap 'kill -- "-$rust" 2>/dev/null || true; rm -f "$log"' EXIT
    maven "${@:2}" test || failed+=(Java)
    wait "$rust" || failed+=(Rust)
    cat "$log"
}

conclude() {
    if [[ ${#failed[@]} -gt 0 ]]; then
        printf '%s tests failed. Their output is above.\n' "${failed[@]}" >&2
        exit 1
    fi
    echo "$1"
}

failed=()
log=$(mktemp)
trap 'rm -f "$log"' EXIT
case "${1:-}" in
    '')
        scripts/lint.sh
        need_rocksdb
        build_for_tests
        tests/offline/wide_columns/run.sh 24 || failed+=(Python)
        beside test_all_crates "${groups[@]}"
        conclude 'All linters and tests passed.'
        ;;
    quick)
        scripts/lint.sh
        scripts/jars.sh
        beside test_without_rocksdb --projects client,../tests/stand-ins,../tests/engine --also-make
        conclude 'The linters and the quick tests passed.'
        ;;
    cluster)
        build_for_tests
        maven --projects ../tests/cluster --also-make "${groups[@]}" test
        ;;
    dredge | dredge-*) test_crate "$1" ;;
    *)
        [[ $1 =~ ^[A-Za-z0-9_]+(#.+)?$ ]] || bad_usage "$usage"
        class=$(find java tests -path '*/src/test/java/*' -name "${1%%#*}.java" -print -quit)
        if [[ -n $class ]]; then
            test_class "$1" "$class"
        elif file=$(find_function "$1"); then
            test_function "$1" "$file"
        else
            echo "No Java test class and no Rust test is named $1. A crate's name is as in dredge-core." >&2
            bad_usage "$usage"
        fi
        ;;
esac
