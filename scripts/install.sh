#!/usr/bin/env bash
# Installs the four jars, with sources and Javadoc, in the local Maven repository. Arguments go to Maven.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_toolchains
scripts/library.sh
quiet_maven --activate-profiles release --projects .,embedded,server,client,flink -Dmaven.test.skip "$@" install
echo 'Installed: dev.dredge:dredge-client, dredge-embedded, dredge-flink and dredge-fluss'
