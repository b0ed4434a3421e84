#!/usr/bin/env bash
# Runs everything that CI runs, or one Java test class.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"

[[ $# -le 1 ]] || bad_usage './dev test [CLASS[#METHOD]]'

build_for_tests() {
    # The cluster tests run what is in dist/, as users do.
    scripts/build.sh
    cargo build --release --locked --example faulty
}

if [[ $# -eq 1 ]]; then
    source_file=$(find java tests -path '*/src/test/java/*' -name "${1%%#*}.java" -print -quit)
    [[ -n $source_file ]] || bad_usage './dev test CLASS, where CLASS is the name of a Java test class'
    build_for_tests
    maven --projects "../${source_file%%/src/test/*}" --also-make \
        "-Dtest=$1" -Dsurefire.failIfNoSpecifiedTests=false test
    exit
fi

scripts/lint.sh
need_rocksdb
cargo test --workspace --exclude dredge --exclude dredge-offline --locked
# In the profile of the build below, so that their many dependencies are compiled once.
cargo test --release --package dredge --package dredge-offline --locked
build_for_tests
maven test
