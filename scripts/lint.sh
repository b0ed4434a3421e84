#!/usr/bin/env bash
# Checks format and lint rules in every language, and changes nothing.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"

[[ $# -eq 0 ]] || bad_usage './dev lint'
need_toolchains
shellcheck=$(scripts/tools/fetch.sh shellcheck=0.11.0)/bin/shellcheck
need_rust_component fmt rustfmt
need_rust_component clippy clippy
need_rocksdb_bindings

scripts/check-imports.sh
cargo fmt --all --check
# rustfmt cannot break a long string or comment, and leaves the code around it unformatted.
if LC_ALL=C.UTF-8 grep -rnE --include '*.rs' --exclude-dir target '^.{101}' build.rs native tests; then
    echo 'These lines are longer than 100 characters. Break them.' >&2
    exit 1
fi
cargo clippy --workspace --all-targets --locked -- -D warnings
find . -name target -prune -o -name '*.sh' -exec "$shellcheck" -x dev .ci/run {} +
quiet_maven spotless:check
quiet_maven --non-recursive checkstyle:check
