#!/usr/bin/env bash
# Builds the earlier release from this repository's history, once, and prints the path of its dist/.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/rocksdb.sh"

commit=451ee36
folder=$DREDGE_CACHE/release-$commit
if [[ ! -d $folder ]]; then
    if ! git cat-file -e "$commit" 2>/dev/null; then
        echo "This clone lacks the commit $commit. Run: git fetch --unshallow" >&2
        exit 1
    fi
    echo "Building the release $commit, once." >&2
    need_rocksdb
    work=$folder.build
    rm -rf "$work"
    mkdir -p "$work/source"
    git archive "$commit" | tar --extract --directory "$work/source"
    copy_other_crates "$work/cargo"
    ln -s "$rocksdb_folder" "$work"
    DREDGE_CACHE=$work "$work/source/dev" build >&2
    mv "$work/source/dist" "$folder"
    rm -rf "$work"
fi
echo "$folder"
