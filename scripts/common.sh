# shellcheck shell=bash
# Sourced by every script: where things are, and the tools they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

DREDGE_CACHE=$(realpath -m "${DREDGE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dredge}")
export DREDGE_CACHE
export CARGO_TARGET_DIR="$DREDGE_CACHE/cargo"
export DREDGE_LIBRARY="$CARGO_TARGET_DIR/release/libdredge-stripped.so"
export OLDEST_GLIBC=2.28

bad_usage() {
    echo "Usage: $1" >&2
    exit 2
}

# need PROGRAM INSTALL_COMMAND
need() {
    if ! command -v "$1" >/dev/null; then
        printf '%s is not installed. On Debian or Ubuntu, run:\n  %s\n' "$1" "$2" >&2
        exit 1
    fi
}

need_toolchains() {
    need cargo 'sudo apt-get install rustup && rustup default stable'
    need cc 'sudo apt-get install build-essential'
    need javac 'sudo apt-get install default-jdk-headless'
    need mvn 'sudo apt-get install maven'
}

need_rust_component() {
    if ! cargo "$1" --version >/dev/null 2>&1; then
        rustup component add "$2"
    fi
}

# pip_install REQUIREMENTS FOLDER
pip_install() {
    if ! python3 -m pip --version >/dev/null 2>&1; then
        printf 'pip is not installed. On Debian or Ubuntu, run:\n  sudo apt-get install python3-pip\n' >&2
        exit 1
    fi
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --no-user \
        --no-warn-script-location --require-hashes --requirement "$1" --target "$2" >&2
}

maven() {
    # Maven reads this variable itself only from version 3.9 on.
    local more
    read -ra more <<<"${MAVEN_ARGS:-}"
    # Maven runs for seconds, too short for the optimising compiler to pay off.
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djansi.noreset=true ${MAVEN_OPTS:-}" \
        mvn --batch-mode --no-transfer-progress --file java/pom.xml \
        "-Ddredge.library=$DREDGE_LIBRARY" "${more[@]}" "$@"
}

# Unlike --quiet, this keeps the compiler's warnings, which fail the build.
quiet_maven() {
    maven -Dorg.slf4j.simpleLogger.defaultLogLevel=warn "$@"
}

# run_java_tests MODULES CLASSES [MAVEN_ARGUMENT...]
run_java_tests() {
    # The modules that it builds first have no such classes.
    maven --projects "$1" --also-make "-Dtest=$2" -Dsurefire.failIfNoSpecifiedTests=false "${@:3}" test
}

run_java_tests_quietly() {
    run_java_tests "$@" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
}
