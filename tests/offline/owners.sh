#!/usr/bin/env bash
# ./dev bench owners [SEEDS]: RocksDB's own libraries judge what Dredge makes of their folders.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

seeds=${1:-5000}
[[ $# -le 1 && $seeds =~ ^[1-9][0-9]*$ ]] || bad_usage './dev bench owners [SEEDS]'

scripts/build.sh
tests/offline/wide_columns/run.sh $((seeds / 10 + 24))
run_java_tests_quietly ../tests/offline TwinsTest "-Ddredge.seeds=$seeds"
echo "No owner found a difference under $seeds seeds on each engine."
