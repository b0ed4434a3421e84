# shellcheck shell=bash
# Sourced by scripts/verify-release.sh: a Fluss cluster on loopback, laid out as Fluss's tarball is, in $fluss_home.

zookeeper_package=org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper
declare -A pids=()

fail() {
    echo "$1" >&2
    exit 1
}

# use_jdk JAVA_HOME: every process from now on runs on it.
use_jdk() {
    java=("$1/bin/java" --add-opens=java.base/java.nio=ALL-UNNAMED -XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
    # From Java 24 on, Netty and RocksJava would fill the screen with warnings.
    java+=(-XX:+IgnoreUnrecognizedVMOptions --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)
}

# unpack_fluss FOLDER
unpack_fluss() {
    fluss_home=$1
    mkdir -p "$fluss_home"/{lib,log,coordinator,tablet}
    tr : '\n' <tests/cluster/runtimes/fluss-server/target/classpath | xargs -d '\n' cp -t "$fluss_home/lib"
    read -r zookeeper_port coordinator_port tablet_port < <(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in held))')
}

# launch NAME CLASS [ARGUMENT...]
launch() {
    (cd "$fluss_home" && exec "${java[@]}" -Dlog4j2.level=INFO -cp 'lib/*' "${@:2}") \
        >"$fluss_home/log/$1.log" 2>&1 &
    pids[$1]=$!
}

# await_log NAME TEXT
await_log() {
    local log=$fluss_home/log/$1.log deadline=$((SECONDS + 120))
    until grep -qs "$2" "$log"; do
        if ((SECONDS > deadline)) || ! kill -0 "${pids[$1]}" 2>/dev/null; then
            fail "The $1 did not log '$2'. See $log."
        fi
        sleep 0.2
    done
}

start_zookeeper() {
    printf '%s\n' "dataDir=$fluss_home/zookeeper" "clientPort=$zookeeper_port" \
        clientPortAddress=127.0.0.1 admin.enableServer=false >"$fluss_home/zoo.cfg"
    launch zookeeper "$zookeeper_package.server.quorum.QuorumPeerMain" zoo.cfg
    await_log zookeeper 'binding to port'
}

# zookeeper_cli COMMAND...
zookeeper_cli() {
    "${java[@]}" -cp "$fluss_home/lib/*" "$zookeeper_package.ZooKeeperMain" \
        -server "127.0.0.1:$zookeeper_port" "$@"
}

# write_settings NAME PORT [LINE...]
write_settings() {
    printf '%s\n' "bind.listeners: FLUSS://127.0.0.1:$2" "zookeeper.address: 127.0.0.1:$zookeeper_port" \
        "remote.data.dir: $fluss_home/remote" "data.dir: $fluss_home/data" 'tablet-server.id: 0' \
        'kv.snapshot.interval: 1h' 'tablet-server.controlled-shutdown.max-retries: 1' "${@:3}" \
        >"$fluss_home/$1/server.yaml"
}

# start_fluss [LINE_OF_SERVER_YAML...]
start_fluss() {
    write_settings coordinator "$coordinator_port" "$@"
    write_settings tablet "$tablet_port" "$@"
    launch coordinator org.apache.fluss.server.coordinator.CoordinatorServer --configDir coordinator
    launch tablet org.apache.fluss.server.tablet.TabletServer --configDir tablet
    await_log tablet 'Registered tablet server'
    await_log coordinator 'CoordinatorEventThread - Starting'
}

# stop NAME...
stop() {
    local name
    for name in "$@"; do
        kill "${pids[$name]}" 2>/dev/null || true
        wait "${pids[$name]}" || true
        unset "pids[$name]"
    done
}
