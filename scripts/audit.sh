#!/usr/bin/env bash
# Fails on a crate whose licence deny.toml does not allow, and on a crate or jar that nothing uses.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_toolchains
need cargo-deny 'cargo install --locked cargo-deny'
need cargo-machete 'cargo install --locked cargo-machete'

cargo-deny --workspace --locked check licenses sources
cargo-machete
scripts/library.sh
quiet_maven --projects embedded,server,client,flink test-compile dependency:analyze-only
