#!/usr/bin/env bash
# ./dev bench cluster [SECTION...]: the cluster's targets, each beside its measured figure.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

declare -A classes=(
    [large]=LargeBucketsBenchmark
    [small]=SmallBucketsBenchmark
    [idle]=IdleBenchmark
    [traffic]=TrafficBenchmark
    [leader]=LeaderChangeBenchmark
    [control]=ControlBenchmark
    [background]=BackgroundBenchmark
    [selection]=SelectionBenchmark
    [index]=IndexMemoryBenchmark
)
sections=(large small idle traffic leader control background selection index simulated)
for section in "$@"; do
    [[ " ${sections[*]} " == *" $section "* ]] || bad_usage "./dev bench cluster [${sections[*]}]"
done
[[ $# -eq 0 ]] || sections=("$@")

scripts/build.sh
printf '| | target | measured |\n|---|---|---|\n'
for section in "${sections[@]}"; do
    if [[ $section == simulated ]]; then
        cargo test --quiet --release --locked -p dredge-control --test simulation hundred_thousand \
            -- --ignored --nocapture
    else
        run_java_tests_quietly ../tests/cluster "${classes[$section]}" \
            -Djunit.jupiter.execution.timeout.mode=disabled
    fi
done
