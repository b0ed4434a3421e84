#!/usr/bin/env bash
# Fails if a crate depends on one that is not below it, even through others, in tests or in a build script.
# Also fails if the files of a crate import each other in a circle.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Imports point one way, and each crate may reach only these.
rocksdb='dredge-core dredge-format dredge-engine'
declare -A may_reach=(
    ['dredge-core']=''
    ['dredge-format']='dredge-core'
    ['dredge-engine']='dredge-core dredge-format'
    ['dredge-control']='dredge-core'
    ['dredge-cluster']="$rocksdb dredge-control"
    ['dredge-jni']="$rocksdb dredge-control dredge-cluster jni"
    ['dredge-offline']="$rocksdb librocksdb-sys"
    ['dredge']="$rocksdb dredge-control dredge-offline librocksdb-sys fluss-rs"
    ['dredge-contract']='dredge-core dredge-control'
    ['dredge-imports']=''
)
# Besides Dredge's own crates: a JVM must never get a second RocksDB, and only the library speaks JNI.
guarded='dredge(-.*)?|librocksdb-sys|jni|fluss-rs'

crate_names() {
    cargo tree --locked --all-features --prefix none --format '{p}' "$@" | sed '/^$/d; s/ .*//' | sort -u
}

status=0
members=$(crate_names --workspace --depth 0)
for crate in $members; do
    if [[ ! -v may_reach[$crate] ]]; then
        echo "$crate has no place in the order of crates. Give it one in $0." >&2
        status=1
        continue
    fi
    dependencies=$(crate_names --package "$crate" --edges normal,build,dev)
    for reached in $dependencies; do
        if [[ $reached =~ ^($guarded)$ && " $crate ${may_reach[$crate]} " != *" $reached "* ]]; then
            echo "$crate must not depend on $reached. To see how it does: cargo tree -p $crate -i $reached" >&2
            status=1
        fi
    done
done
cargo test --quiet --locked --package dredge-imports >&2 || status=1
exit "$status"
