#!/usr/bin/env bash
# Builds, then compacts a table on a local cluster.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -eq 0 || $* == --shell ]] || bad_usage './dev demo [--shell]'
need setsid 'sudo apt-get install util-linux'
scripts/jars.sh

module=tests/cluster/target
exec java --add-opens=java.base/java.nio=ALL-UNNAMED -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -cp "$module/classes:$(<"$module/classpath")" dev.dredge.demo.Demo "$@"
