#!/usr/bin/env bash
# ./dev bench kills [MINUTES [SEED]]: random kills on a cluster, for an hour unless told otherwise.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

minutes=${1:-60}
seed=${2:-$((RANDOM * 32768 + RANDOM))}
[[ $# -le 2 && $minutes =~ ^[1-9][0-9]*$ && $seed =~ ^(0|[1-9][0-9]*)$ ]] ||
    bad_usage './dev bench kills [MINUTES [SEED]]'

scripts/build.sh jars
echo "The seed is $seed."
run_java_tests_quietly ../tests/cluster KillSoak "-Ddredge.minutes=$minutes" "-Ddredge.seed=$seed" \
    -Djunit.jupiter.execution.timeout.mode=disabled
