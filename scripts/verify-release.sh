#!/usr/bin/env bash
# Uses a release as its users would, in a folder outside the checkout. docs/development.md lists the parts.
# shellcheck source=scripts/rocksdb.sh
source "$(dirname "${BASH_SOURCE[0]}")/rocksdb.sh"
# shellcheck source=tests/release/cluster.sh
source tests/release/cluster.sh

usage='./dev verify-release JAVA_HOME..., naming each JDK to run on'
[[ $# -gt 0 ]] || bad_usage "$usage"
for jdk in "$@"; do
    [[ -x $jdk/bin/java ]] || bad_usage "$usage; $jdk has no bin/java"
done

fluss_clients=(0.9.1-incubating 1.0.0)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Not the user's own repository, which must not be left with a Dredge that shadows the checkout's.
repository=$DREDGE_CACHE/release-maven
work=$(mktemp -d)
trap 'stop "${!pids[@]}"' EXIT

step() {
    printf '\n== %s\n' "$1"
}

# consumer FLUSS_CLIENT_VERSION CLASS [ARGUMENT...]
consumer() {
    local project=$work/consumer-$1
    timeout 3m "${java[@]}" -cp "$project/target/classes:$(<"$project/classpath")" "example.$2" "${@:3}" ||
        fail "With fluss-client $1, '${*:2}' failed or took over 3 minutes. Any servers' logs are in $work."
}

# on_database FOLDER STEP...
on_database() {
    consumer "${fluss_clients[0]}" Database "$@"
}

install_artifacts() {
    local artifact installed
    rm -rf "$repository/dev/dredge"
    scripts/install.sh "-Dmaven.repo.local=$repository"
    for artifact in dredge-{client,embedded,flink,fluss}; do
        installed=$repository/dev/dredge/$artifact/$version/$artifact-$version
        cmp "$installed.jar" "$work/dist/$artifact.jar"
        jar --list --file "$installed-sources.jar" | grep '\.java$' >/dev/null || fail "$artifact has no sources."
        jar --list --file "$installed-javadoc.jar" | grep '^dev/.*html' >/dev/null || fail "$artifact has no Javadoc."
    done
}

# build_consumer FLUSS_CLIENT_VERSION
build_consumer() {
    local project=$work/consumer-$1
    cp -r tests/release/consumer "$project"
    (cd "$project" && mvn --batch-mode --quiet -Djansi.noreset=true "-Dmaven.repo.local=$repository" "-Ddredge.version=$version" \
        "-Dfluss.version=$1" -Dmdep.outputFile=classpath compile dependency:build-classpath)
    ! grep -q gson "$project/classpath" || fail "Dredge's POMs pass on Gson, which is already inside the jar."
}

start_with_dredge() {
    cp "$work/dist/dredge-fluss.jar" "$fluss_home/lib"
    start_fluss 'metrics.reporters: dredge'
    await_log coordinator 'Dredge is ready'
    await_log tablet 'Dredge is ready'
}

# Follows docs/install.md: installing, turning off, removing, and installing again.
live_on_a_cluster() {
    local client table
    unpack_fluss "$(mktemp -d "$work/fluss-XXXX")"
    start_zookeeper
    start_with_dredge
    for client in "${fluss_clients[@]}"; do
        table=by_${client//[.-]/_}
        consumer "$client" Cluster "127.0.0.1:$coordinator_port" "$table" load reclaim check
    done

    echo 'Turning Dredge off, and removing it and its data.'
    stop tablet coordinator
    start_fluss
    rm "$fluss_home/lib/dredge-fluss.jar"
    zookeeper_cli deleteall /fluss/dredge >/dev/null
    rm -r "$fluss_home/remote/dredge"
    [[ $(zookeeper_cli ls -R /) != *dredge* ]] || fail 'ZooKeeper still has a node of Dredge.'
    [[ -z $(find "$fluss_home"/{data,remote} -iname '*dredge*') ]] || fail "$fluss_home still has a file of Dredge."
    for client in "${fluss_clients[@]}"; do
        consumer "$client" Cluster "127.0.0.1:$coordinator_port" "$table" check expect-no-dredge
    done

    echo 'Installing it again.'
    stop tablet coordinator
    start_with_dredge
    consumer "$client" Cluster "127.0.0.1:$coordinator_port" "$table" check expect-no-history reclaim check
    stop tablet coordinator zookeeper
}

install_from_git() {
    git clone --quiet --bare . "$work/dredge.git"
    # RocksDB and other people's crates come from the cache, or this would take half an hour.
    need_rocksdb
    copy_other_crates "$work/target"
    (cd "$work" && cargo install --locked --git "file://$work/dredge.git" --root cargo --target-dir target dredge)
}

# compact_with COMMAND
compact_with() {
    local folder
    folder=$(mktemp -d "$work/db-XXXX")
    on_database "$folder" load
    (cd "$work" && "$1" compact "$folder")
    on_database "$folder" check
}

echo "Working in $work, which stays if anything fails."

step 'Dependencies'
scripts/audit.sh

step 'dist/ and its checksums'
scripts/build.sh
cp -r dist "$work"
(cd "$work/dist" && sha256sum --check --strict SHA256SUMS)

step 'The upgrade from the earlier release'
tests/release/upgrade.sh

step 'Maven artifacts, and a new project that uses them'
install_artifacts
for client in "${fluss_clients[@]}"; do
    build_consumer "$client"
done

for jdk in "$@"; do
    use_jdk "$jdk"
    step "The embedded jar and a cluster, on $("$jdk/bin/java" --version | sed -n 1p)"
    on_database "$(mktemp -d "$work/db-XXXX")" load reclaim check
    live_on_a_cluster
done

step 'The dredge command, from dist/ and from cargo install of the last commit'
compact_with "$work/dist/dredge"
install_from_git
compact_with "$work/cargo/bin/dredge"

rm -rf "$work"
step 'The release is verified.'
