#!/usr/bin/env bash
# Adds the licence to dist/, and the checksums of all that is there.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

install -m 644 LICENSE dist/
cd dist
rm -f SHA256SUMS
sha256sum -- * >SHA256SUMS
