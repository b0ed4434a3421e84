#!/usr/bin/env bash
# Formats the Rust and Java sources in place.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 0 ]] || bad_usage './dev format'
need_toolchains
need_rust_component fmt rustfmt

cargo fmt --all
quiet_maven spotless:apply
