#!/usr/bin/env bash
# Builds the native library, then the jars, and leaves the jars in dist/. Needs no C++ compiler.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_toolchains

scripts/library.sh
echo "Building the jars. The first time, Maven downloads Fluss and Flink for some minutes." >&2
quiet_maven -Dmaven.test.skip package

# install makes new files, so a running JVM keeps reading the old ones.
install -m 644 java/server/target/dredge-fluss.jar java/flink/target/dredge-flink.jar \
    java/client/target/dredge-client.jar java/embedded/target/dredge-embedded.jar dist/
scripts/seal.sh
echo "Built:" dist/*.jar
