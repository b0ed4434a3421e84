#!/usr/bin/env bash
# Builds the native library, then the jars, and leaves the jars in dist/.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 0 ]] || bad_usage './dev build'
need_toolchains

cargo build --release --locked
quiet_maven -Dmaven.test.skip package

mkdir -p dist
# install makes new files, so a running JVM keeps reading the old ones.
install -m 644 java/server/target/dredge-fluss.jar java/flink/target/dredge-flink.jar \
    java/client/target/dredge-client.jar java/embedded/target/dredge-embedded.jar dist/
echo "Built:" dist/*.jar
