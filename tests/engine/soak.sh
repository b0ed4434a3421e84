#!/usr/bin/env bash
# ./dev bench soak [MINUTES [FIRST_SEED]]: the model test, for an hour unless told otherwise.
# shellcheck source=tests/engine/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

minutes=${1:-60}
first_seed=${2:-$RANDOM$RANDOM}
[[ $# -le 2 && $minutes =~ ^[1-9][0-9]*$ && $first_seed =~ ^[0-9]+$ ]] ||
    bad_usage './dev bench soak [MINUTES [FIRST_SEED]]'

for version in 6 8 11; do
    run_on "$version" ModelRun "$((minutes * 20))" "$first_seed"
done
