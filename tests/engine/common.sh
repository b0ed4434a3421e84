# shellcheck shell=bash
# Sourced by the benchmark and the soak test: builds them, and runs one of their classes.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

scripts/jars.sh >&2
maven --quiet --projects ../tests/engine --also-make test-compile >&2

# run_on ROCKSJAVA_MAJOR_VERSION CLASS [ARGUMENT...]
run_on() {
    local target=tests/engine/target
    java -cp "$target/test-classes:dist/dredge-embedded.jar:$target/rocksjava-$1.jar" \
        "dev.dredge.embedded.$2" "${@:3}"
}
