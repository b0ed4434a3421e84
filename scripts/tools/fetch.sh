#!/usr/bin/env bash
# fetch.sh NAME=VERSION: puts a program from conda-forge in the cache, once, and prints its folder.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

folder=$DREDGE_CACHE/tools/${1/=/-}
# Programs can hold their own path, so the folder is filled in place and marked when it is whole.
if [[ ! -f $folder/.complete ]]; then
    echo "Fetching $1, once." >&2
    rm -rf "$folder"
    mkdir -p "$folder"
    work=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    pip_install scripts/tools/requirements.txt "$work/python"
    PYTHONPATH=$work/python python3 scripts/tools/install.py "$1" "$folder" "$work/downloads"
    touch "$folder/.complete"
fi
echo "$folder"
