#!/usr/bin/env bash
# Builds the jars and the dredge command into dist/.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

case "$*" in
    '') scripts/jars.sh && scripts/cli.sh ;;
    jars | cli) "scripts/$1.sh" ;;
    *) bad_usage './dev build [jars|cli]' ;;
esac
