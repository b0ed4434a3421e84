#!/usr/bin/env bash
# notices.sh PACKAGE: prints the licence notices of all that is linked into that Cargo package.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
shopt -s nullglob
export LC_ALL=C

crates=$(cargo tree --locked --package "$1" --edges normal,no-proc-macro --prefix none \
    --format '{p}|{l}|{r}' | sed -E '/^dredge[ -]/d; s/ \(\*\)$//' | sort -u)

cat <<'TEXT'
Dredge is linked with Rust's standard library (MIT OR Apache-2.0) and with the crates below, some of
which hold C or C++ libraries. The Apache License 2.0 is in the file LICENSE. Where a component offers
a choice of licences, Dredge takes the Apache License, or else the MIT or BSD licence, and never the GPL.

TEXT
sed 's/|/: /; s/|$//; s/|/, /' <<<"$crates"

folders=()
while IFS='|' read -r crate licence _; do
    sources=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${crate/ v/-}"/)
    if [[ ${#sources[@]} -eq 0 ]]; then
        echo "The sources of $crate ($licence) are not in Cargo's registry folder. Run cargo fetch." >&2
        exit 1
    fi
    folders+=("${sources[0]}")
done <<<"$crates"

# Each distinct text is printed once, under the names of all the files that have it.
find "${folders[@]}" -type f -regextype posix-extended \
    -iregex '.*/(licen[cs]e|copying|copyright|notice)[^/]*' ! -name '*.rs' -exec sha256sum {} + |
    sort | awk '
        function print_text(line) {
            if (file == "") return
            print ""
            while ((getline line <file) > 0) print line
            close(file)
        }
        $1 != sum { print_text(); sum = $1; print "\n========================================" }
        { file = substr($0, length(sum) + 3); name = file; sub(/.*\/registry\/src\/[^\/]*\//, "", name); print name }
        END { print_text() }'
