#!/usr/bin/env bash
# Holds dist/ against the earlier release's real jars and command. docs/development.md lists the parts.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

DREDGE_EARLIER_DIST=$(tests/release/earlier.sh)
export DREDGE_EARLIER_DIST

for jar in dredge-{client,embedded}.jar; do
    mvn --batch-mode --quiet -Djansi.noreset=true --file tests/release/api/pom.xml japicmp:cmp \
        "-Dold=$DREDGE_EARLIER_DIST/$jar" "-Dnew=$PWD/dist/$jar"
done

run_java_tests_quietly ../tests/offline,../tests/cluster 'Upgrade*Test' -Dupgrade.tag=none
