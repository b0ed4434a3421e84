#!/usr/bin/env bash
# check-library.sh FILE: fails unless the library is fit to be a guest in other people's JVMs.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

library=$1
max_bytes=15000000
status=0
export LC_ALL=C

# refuse_any FINDINGS MESSAGE
refuse_any() {
    if [[ -n $1 ]]; then
        printf '%s %s\n%s\n' "$library" "$2" "$1" >&2
        status=1
    fi
}

versions=$(readelf --version-info --wide "$library" | grep -o 'GLIBC_[A-Z0-9_.]*' | sort -uV)
refuse_any "$(printf '%s\n' "$versions" "GLIBC_$OLDEST_GLIBC" | sort -uV | sed "0,/^GLIBC_$OLDEST_GLIBC\$/d")" \
    "needs more than glibc $OLDEST_GLIBC. Link it with scripts/library.sh. It needs:"

dynamic=$(readelf --dynamic "$library")
refuse_any "$(sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$dynamic" |
    sed -E '/^(lib(c|dl|gcc_s|m|pthread|rt|util)|ld-linux.*)\.so\./d')" \
    'needs libraries that a server may lack. Link them statically, or drop the crate that brings them:'

exports=$(nm --dynamic --defined-only --format=just-symbols "$library")
refuse_any "$(sed '/^Java_dev_dredge_/d' <<<"$exports")" \
    'exports more than its JNI functions, which could clash inside a JVM. Hide these in build.rs:'

bytes=$(stat --format=%s "$library")
refuse_any "$( ((bytes < max_bytes)) || echo "$bytes bytes")" \
    "is not under $max_bytes bytes. Look for a new dependency with cargo tree --package dredge-jni. It has:"

exit "$status"
