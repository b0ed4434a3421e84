#!/usr/bin/env bash
# Builds the native library, then the jars, and leaves the jars in dist/.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 0 ]] || bad_usage './dev build'
need_toolchains

cargo build --release --locked
quiet_maven -Dmaven.test.skip package

mkdir -p dist
shopt -s nullglob
for jar in java/*/target/dredge-{fluss,flink,client,embedded}.jar; do
    # install makes a new file, so a running JVM keeps reading the old one.
    install -m 644 "$jar" dist/
done
echo "Built:" dist/*.jar
