#!/usr/bin/env bash
# run.sh SEEDS: an owner of wide-column rows, which RocksJava can neither write nor read, judges dist/dredge.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../scripts/common.sh"

here=tests/offline/wide_columns
library=$DREDGE_CACHE/tools/rocksdict-$({ python3 --version && cat "$here/requirements.txt"; } | cksum | cut -d' ' -f1)
if [[ ! -d $library ]]; then
    rm -rf "$library.new"
    pip_install "$here/requirements.txt" "$library.new"
    mv "$library.new" "$library"
fi
PYTHONPATH=$library python3 "$here/twins.py" dist/dredge "$1"
