package dev.dredge.server.fluss;

/** What Dredge reaches by reflection in every Fluss. {@link Versions} has the rest. */
enum Internals {
    PROCESSORS("rpc.netty.server.RequestProcessorPool", "RequestProcessor[] processors"),
    SERVICE("rpc.netty.server.RequestProcessor", "RpcGatewayService service"),
    REQUEST_HANDLERS("rpc.netty.server.RequestProcessor", "RequestHandler[] requestHandlers"),
    REAL_GROUP("metrics.groups.ProxyMetricGroup", "MetricGroup parentMetricGroup"),
    AUTHORIZER("server.RpcServiceBase", "Authorizer authorizer"),
    ZOOKEEPER("server.RpcServiceBase", "ZooKeeperClient zkClient"),
    REPLICA_MANAGER("server.tablet.TabletService", "ReplicaManager replicaManager"),
    KV_MANAGER("server.replica.ReplicaManager", "KvManager kvManager"),
    REPLICAS_LOCK("server.replica.ReplicaManager", "Lock replicaStateChangeLock"),
    HAS_ALL_REPLICAS(
            "server.replica.ReplicaManager", "AtomicBoolean highWatermarkCheckPointThreadStarted"),
    SAVE_WATERMARKS("server.replica.ReplicaManager", "void checkpointHighWatermarks()"),
    LEADER_LOCK("server.replica.Replica", "ReadWriteLock leaderIsrUpdateLock"),

    TIMER(Versions.SNAPSHOT_MANAGER, "ScheduledExecutorService periodicExecutor"),
    TIMER_TASK(Versions.SNAPSHOT_MANAGER, "ScheduledFuture scheduledTask"),
    TIMER_STARTED(Versions.SNAPSHOT_MANAGER, "boolean started"),
    RESTART_TIMER(Versions.SNAPSHOT_MANAGER, "void scheduleNextSnapshot()"),
    SET_TIMER(Versions.SNAPSHOT_MANAGER, "void scheduleNextSnapshot(long)"),
    TARGET(Versions.SNAPSHOT_MANAGER, "SnapshotTarget target"),
    UPLOAD(Versions.SNAPSHOT_MANAGER + "$SnapshotRunnable", "RunnableFuture snapshotRunnable"),
    UPLOAD_FILES("server.kv.snapshot.SnapshotLocation", "FileSystem filesystem"),
    SHARED_FOLDER("server.kv.snapshot.SnapshotLocation", "FsPath sharedSnapshotDirectory"),
    SNAPSHOT_OFFSET("server.kv.snapshot.KvTabletSnapshotTarget", "long logOffsetOfLatestSnapshot"),

    // These are public, and name RocksJava's package.
    DB("server.kv.rocksdb.RocksDBKv", "RocksDB getDb()"),
    FAMILY("server.kv.rocksdb.RocksDBKv", "ColumnFamilyHandle getDefaultColumnFamilyHandle()"),
    NEW_OPTIONS(
            "server.kv.rocksdb.RocksDBResourceContainer", "ColumnFamilyOptions getColumnOptions()"),
    NEW_BUILDER(
            "server.kv.rocksdb.RocksDBKvBuilder",
            "RocksDBKvBuilder new(File,RocksDBResourceContainer,ColumnFamilyOptions)");

    final Member member;

    Internals(String owner, String declaration) {
        member = new Member(owner, declaration);
    }

    Object of(Object instance, Object... arguments) {
        return member.of(instance, arguments);
    }

    void set(Object instance, Object value) {
        member.set(instance, value);
    }
}
