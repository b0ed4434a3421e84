package dev.dredge.server.fluss;

import com.google.gson.JsonObject;
import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.rpc.RpcClient;
import org.apache.fluss.rpc.metrics.ClientMetricGroup;
import org.apache.fluss.utils.TimeUtils;

/**
 * All that differs between versions of Fluss. Dredge asks what a server has, and never for its
 * version. {@code docs/versions.md} says how far each line was tested.
 */
public final class Versions {
    static final String SNAPSHOT_MANAGER = "server.kv.snapshot.PeriodicSnapshotManager";

    private static final Member NEW_CLIENT =
            new Member("rpc.RpcClient", "RpcClient create(Configuration,ClientMetricGroup)");
    private static final Member NEW_CLIENT_BEFORE_1_0 =
            new Member(
                    "rpc.RpcClient", "RpcClient create(Configuration,ClientMetricGroup,boolean)");
    private static final Member DEFAULT_REMOTE_FOLDER =
            new Member("config.FlussConfigUtils", "String getDefaultRemoteDataDir(Configuration)");
    private static final Member DATA_FOLDERS =
            new Member("server.TabletManagerBase", "List dataDirs");
    private static final Member DATA_FOLDER_BEFORE_1_0 =
            new Member("server.TabletManagerBase", "File dataDir");
    private static final Member RPC_RESOURCES =
            new Member("rpc.netty.server.NettyServer", "List resources");
    private static final Member RPC_POOL =
            new Member("rpc.netty.server.ServerRpcResources", "RequestProcessorPool workerPool");

    // Fluss's own proposed compaction takes snapshots outside the timer, one after another.
    private static final Member OWN_COMPACTION =
            new Member(SNAPSHOT_MANAGER, "CompletableFuture triggerSnapshotAfterCompaction()");
    private static final Member RUNNING_TURN = new Member(SNAPSHOT_MANAGER, "Execution active");
    private static final Member NEW_TURN =
            new Member(SNAPSHOT_MANAGER + "$Execution", "Execution new(boolean)");
    private static final Member END_TURN =
            new Member(
                    SNAPSHOT_MANAGER, "void finish(Execution,CompletedSnapshotHandle,Throwable)");

    private Versions() {}

    /** Fails, naming the member, unless this Fluss has one of the known ways to do each thing. */
    static void check() {
        if (!NEW_CLIENT_BEFORE_1_0.exists()) {
            NEW_CLIENT.check();
        }
        if (!DATA_FOLDER_BEFORE_1_0.exists()) {
            DATA_FOLDERS.check();
        }
        if (OWN_COMPACTION.exists()) {
            List.of(RUNNING_TURN, NEW_TURN, END_TURN).forEach(Member::check);
        }
    }

    public static RpcClient newRpcClient(Configuration configuration, ClientMetricGroup metrics) {
        return (RpcClient)
                (NEW_CLIENT_BEFORE_1_0.exists()
                        ? NEW_CLIENT_BEFORE_1_0.of(null, configuration, metrics, false)
                        : NEW_CLIENT.of(null, configuration, metrics));
    }

    /** From 1.0 on, the first of {@code remote.data.dirs} wins. */
    public static String remoteFolder(Configuration configuration) {
        return DEFAULT_REMOTE_FOLDER.exists()
                ? (String) DEFAULT_REMOTE_FOLDER.of(null, configuration)
                : configuration.get(ConfigOptions.REMOTE_DATA_DIR);
    }

    @SuppressWarnings("unchecked")
    static List<File> dataFolders(Object kvManager) {
        return DATA_FOLDERS.exists()
                ? (List<File>) DATA_FOLDERS.of(kvManager)
                : List.of((File) DATA_FOLDER_BEFORE_1_0.of(kvManager));
    }

    /** Null before 1.0, where a local segment does not expire. */
    static Long localLogTtl(Object log) throws ReflectiveOperationException {
        return (Long) callIfThere(log, "getEffectiveLocalLogTtlMs");
    }

    /**
     * One gauge is a lambda that has captured the pool of RPC workers or, on main, the server. That
     * can have two pools, which share their service and their handlers.
     */
    static Optional<Object> workerPool(Object gauge) throws IllegalAccessException {
        for (Field field : gauge.getClass().getDeclaredFields()) {
            String type = field.getType().getSimpleName();
            if (type.equals("RequestProcessorPool")) {
                field.setAccessible(true);
                return Optional.of(field.get(gauge));
            }
            if (type.equals("NettyServer")) {
                field.setAccessible(true);
                List<?> resources = (List<?>) RPC_RESOURCES.of(field.get(gauge));
                return Optional.of(RPC_POOL.of(resources.get(0)));
            }
        }
        return Optional.empty();
    }

    /** Before 1.0 a coordinator always leads. */
    static boolean isStandby(Object service) throws ReflectiveOperationException {
        return Boolean.FALSE.equals(callIfThere(service, "isLeader"));
    }

    /** From 1.0 on. A guard that this Fluss lacks is null. */
    static JsonObject guards(Object replicaManager, Object tablet, File folder)
            throws ReflectiveOperationException {
        Object monitor = callIfThere(replicaManager, "getDiskUsageMonitor");
        JsonObject guards = new JsonObject();
        guards.addProperty(
                "is_disk_write_locked", (Boolean) callIfThere(replicaManager, "isDiskWriteLocked"));
        guards.addProperty("disk_write_limit", (Number) callIfThere(monitor, "getWriteLimitRatio"));
        guards.addProperty("write_pressure", (Number) callIfThere(tablet, "currentPressure"));
        guards.addProperty("disk_total_bytes", folder.getTotalSpace());
        guards.addProperty("disk_free_bytes", folder.getUsableSpace());
        return guards;
    }

    /** Null without a row TTL, or with values of a layout that is not known here. */
    static JsonObject rowTtl(Map<String, String> table) {
        if ("2".equals(table.get("table.kv.value-layout-version"))) {
            return rowTtl(table.get("table.kv.ttl"), 0);
        }
        // Before the release of 1.0, the timestamp followed the schema's id.
        if ("3".equals(table.get("table.kv.format-version"))) {
            return rowTtl(table.get("table.kv.row.ttl"), Short.BYTES);
        }
        return null;
    }

    /** Proposed: Fluss closes idle tablets. Keeping one pinned would hold up its leader changes. */
    static void wake(Object tablet) throws Exception {
        Object pin = callIfThere(tablet, "acquireGuard");
        if (pin != null) {
            ((AutoCloseable) pin).close();
        }
    }

    /**
     * Makes the snapshots of Fluss's own compaction queue, until the result is run. Empty while one
     * is under way. The caller holds the manager's monitor.
     */
    static Optional<Runnable> takeSnapshotTurn(Object manager) {
        if (!OWN_COMPACTION.exists()) {
            return Optional.of(() -> {});
        }
        if (RUNNING_TURN.of(manager) != null) {
            return Optional.empty();
        }
        Object turn = NEW_TURN.of(null, false);
        RUNNING_TURN.set(manager, turn);
        return Optional.of(() -> END_TURN.of(manager, turn, null, null));
    }

    private static JsonObject rowTtl(String duration, int timestampOffset) {
        if (duration == null) {
            return null;
        }
        JsonObject ttl = new JsonObject();
        ttl.addProperty("millis", TimeUtils.parseDuration(duration).toMillis());
        ttl.addProperty("timestamp_offset", timestampOffset);
        return ttl;
    }

    private static Object callIfThere(Object owner, String name)
            throws ReflectiveOperationException {
        if (owner == null) {
            return null;
        }
        Method method;
        try {
            method = owner.getClass().getMethod(name);
        } catch (NoSuchMethodException olderFluss) {
            return null;
        }
        return method.invoke(owner);
    }
}
