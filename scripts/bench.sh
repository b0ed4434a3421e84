#!/usr/bin/env bash
# Runs one benchmark, passing it the remaining arguments.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_toolchains
case "${1:-}" in
    engine) exec tests/engine/bench.sh "${@:2}" ;;
    cluster) exec tests/cluster/bench.sh "${@:2}" ;;
    offline | defrag) exec tests/offline/bench.sh "$@" ;;
    soak) exec tests/engine/soak.sh "${@:2}" ;;
    kills) exec tests/cluster/kills.sh "${@:2}" ;;
    twin) exec tests/cluster/twin.sh "${@:2}" ;;
    owners) exec tests/offline/owners.sh "${@:2}" ;;
    simulation)
        DREDGE_SEEDS=${2:-1000000} exec cargo test --release --locked --package dredge-control \
            --test simulation promises -- --nocapture
        ;;
    *) bad_usage './dev bench engine|cluster|offline|defrag|soak|kills|simulation|twin|owners' ;;
esac
