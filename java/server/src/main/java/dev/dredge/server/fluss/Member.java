package dev.dredge.server.fluss;

import dev.dredge.internal.Failure;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Every private member of Fluss that Dredge uses. */
enum Member {
    PROCESSORS("rpc.netty.server.RequestProcessorPool", "processors"),
    SERVICE("rpc.netty.server.RequestProcessor", "service"),
    REQUEST_HANDLERS("rpc.netty.server.RequestProcessor", "requestHandlers"),
    REAL_GROUP("metrics.groups.ProxyMetricGroup", "parentMetricGroup"),
    AUTHORIZER("server.RpcServiceBase", "authorizer"),
    ZOOKEEPER("server.RpcServiceBase", "zkClient"),
    REPLICA_MANAGER("server.tablet.TabletService", "replicaManager"),
    HAS_ALL_REPLICAS("server.replica.ReplicaManager", "highWatermarkCheckPointThreadStarted"),
    SAVE_WATERMARKS("server.replica.ReplicaManager", "checkpointHighWatermarks()"),
    LEADER_LOCK("server.replica.Replica", "leaderIsrUpdateLock"),
    TIMER("server.kv.snapshot.PeriodicSnapshotManager", "periodicExecutor"),
    TIMER_TASK("server.kv.snapshot.PeriodicSnapshotManager", "scheduledTask"),
    TIMER_STARTED("server.kv.snapshot.PeriodicSnapshotManager", "started"),
    RESTART_TIMER("server.kv.snapshot.PeriodicSnapshotManager", "scheduleNextSnapshot()"),
    SET_TIMER("server.kv.snapshot.PeriodicSnapshotManager", "scheduleNextSnapshot()", long.class),
    TARGET("server.kv.snapshot.PeriodicSnapshotManager", "target"),
    UPLOAD("server.kv.snapshot.PeriodicSnapshotManager$SnapshotRunnable", "snapshotRunnable"),
    UPLOAD_FILES("server.kv.snapshot.SnapshotLocation", "filesystem"),
    SHARED_FOLDER("server.kv.snapshot.SnapshotLocation", "sharedSnapshotDirectory"),
    SNAPSHOT_OFFSET("server.kv.snapshot.KvTabletSnapshotTarget", "logOffsetOfLatestSnapshot");

    private final String owner;
    private final String member;
    private final Class<?>[] parameters;

    Member(String owner, String member, Class<?>... parameters) {
        this.parameters = parameters;
        this.owner = "org.apache.fluss." + owner;
        this.member = member;
    }

    /** Fails, naming the member, unless this Fluss has them all. */
    static void probeAll() {
        for (Member each : values()) {
            each.find();
        }
    }

    /** Reads the field, or calls the method. */
    Object of(Object instance, Object... arguments) {
        AccessibleObject found = find();
        try {
            return found instanceof Field
                    ? ((Field) found).get(instance)
                    : ((Method) found).invoke(instance, arguments);
        } catch (IllegalAccessException | InvocationTargetException e) {
            throw new IllegalStateException(owner + "." + member, e);
        }
    }

    void set(Object instance, Object value) {
        try {
            ((Field) find()).set(instance, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(owner + "." + member, e);
        }
    }

    private AccessibleObject find() {
        try {
            Class<?> type = Class.forName(owner, false, Member.class.getClassLoader());
            AccessibleObject found =
                    member.endsWith("()")
                            ? type.getDeclaredMethod(member.replace("()", ""), parameters)
                            : type.getDeclaredField(member);
            found.setAccessible(true);
            return found;
        } catch (ReflectiveOperationException | RuntimeException e) {
            throw new Failure(
                    "UNSUPPORTED",
                    String.format(
                            "This Fluss version has no %s.%s. Install a Dredge version that"
                                    + " supports it.",
                            owner, member));
        }
    }
}
