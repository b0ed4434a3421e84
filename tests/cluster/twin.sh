#!/usr/bin/env bash
# ./dev bench twin [SEEDS]: the twin test with seeds 1 to SEEDS, 50 unless told otherwise.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

seeds=${1:-50}
[[ $# -le 1 && $seeds =~ ^[1-9][0-9]*$ ]] || bad_usage './dev bench twin [SEEDS]'

scripts/build.sh jars
run_java_tests_quietly ../tests/cluster TwinTest "-Ddredge.seeds=1-$seeds"
echo "The twins agreed under seeds 1 to $seeds."
