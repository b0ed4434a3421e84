#!/usr/bin/env bash
# Writes anew all that is generated from the contract in native/control/src/api.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 0 ]] || bad_usage './dev generate'
need_toolchains

DREDGE_REWRITE=1 exec cargo test --quiet --locked --profile dev --package dredge-contract
