package dev.dredge.server.fluss;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.server.kv.KvTablet;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;
import org.apache.fluss.server.log.LogSegment;
import org.apache.fluss.server.log.LogTablet;
import org.apache.fluss.server.replica.Replica;
import org.apache.fluss.server.replica.ReplicaManager;
import org.apache.fluss.server.zk.ZooKeeperClient;

/** A TabletServer's buckets, whether it leads them or not. Rust's {@code Replicas} asks. */
public final class LocalReplicas {
    private static final long LOOK_MILLIS = 200;
    private static final long CHANGE_MILLIS = 10_000;

    private final ReplicaManager replicas;
    private final ZooKeeperClient zooKeeper;

    LocalReplicas(ReplicaManager replicas, ZooKeeperClient zooKeeper) {
        this.replicas = replicas;
        this.zooKeeper = zooKeeper;
    }

    public JsonArray dataFolders() {
        JsonArray folders = new JsonArray();
        Versions.dataFolders(Internals.KV_MANAGER.of(replicas))
                .forEach(folder -> folders.add(folder.getPath()));
        return folders;
    }

    public JsonElement latestSnapshot(TableBucket bucket) throws Exception {
        return zooKeeper
                .getTableBucketLatestSnapshot(bucket)
                .map(snapshot -> new JsonPrimitive(snapshot.getSnapshotId()))
                .orElse(null);
    }

    /** Null if this server is no replica. */
    public JsonObject describe(TableBucket bucket, Configuration settings) throws Exception {
        Replica replica = replicaOf(bucket);
        if (replica == null) {
            return null;
        }
        JsonObject described = new JsonObject();
        described.add("tablet", under(leaderLock(replica), LOOK_MILLIS, () -> tablet(replica)));
        described.add("retention", retention(replica, settings));
        return described;
    }

    /**
     * Fluss fills a new leader's folder under the server's lock and the replica's, so the rename
     * comes wholly before that or finds the folder in use.
     */
    public boolean retire(TableBucket bucket, Path folder, String newName) throws Exception {
        Callable<Boolean> underServerLock =
                () -> {
                    Replica replica = replicaOf(bucket);
                    if (replica == null) {
                        return rename(folder, newName);
                    }
                    return under(
                            leaderLock(replica),
                            CHANGE_MILLIS,
                            () -> !uses(replica, folder) && rename(folder, newName));
                };
        return under((Lock) Internals.REPLICAS_LOCK.of(replicas), CHANGE_MILLIS, underServerLock);
    }

    public void roll(TableBucket bucket, long logOffset) throws Exception {
        Replica replica = replicaOf(bucket);
        if (replica != null) {
            // Fluss's own appends hold this lock too, against the removal of the replica.
            under(
                    leaderLock(replica),
                    CHANGE_MILLIS,
                    () -> roll(replica.getLogTablet(), logOffset));
        }
    }

    private static Void roll(LogTablet log, long logOffset) throws Exception {
        LogSegment active = log.activeLogSegment();
        if (active.getBaseOffset() < logOffset && active.getSizeInBytes() > 0) {
            log.roll(Optional.empty());
        }
        return null;
    }

    private static boolean rename(Path folder, String newName) throws IOException {
        Files.move(folder, folder.resolveSibling(newName), StandardCopyOption.ATOMIC_MOVE);
        return true;
    }

    private static boolean uses(Replica replica, Path folder) throws IOException {
        KvTablet tablet = replica.getKvTablet();
        return tablet == null
                ? replica.isLeader()
                : Files.isSameFile(tablet.getKvTabletDir().toPath(), folder);
    }

    private static JsonObject tablet(Replica replica) {
        KvTablet tablet = replica.getKvTablet();
        if (tablet == null) {
            return null;
        }
        PeriodicSnapshotManager snapshots = replica.getKvSnapshotManager();
        if (snapshots == null) {
            throw new Failure("UNAVAILABLE", "Fluss has closed the bucket because it is idle.");
        }
        JsonObject described = new JsonObject();
        described.addProperty("folder", tablet.getKvTabletDir().getPath());
        described.addProperty("leader_epoch", replica.getLeaderEpoch());
        described.addProperty(
                "snapshot_offset",
                (Long) Internals.SNAPSHOT_OFFSET.of(IdleSnapshots.targetOf(snapshots)));
        return described;
    }

    private static JsonObject retention(Replica replica, Configuration settings)
            throws ReflectiveOperationException {
        LogTablet log = replica.getLogTablet();
        JsonObject retention = new JsonObject();
        retention.addProperty("ttl_ms", replica.getTableInfo().getTableConfig().getLogTTLMs());
        retention.addProperty("local_ttl_ms", Versions.localLogTtl(log));
        retention.addProperty("local_segments", log.getTieredLogLocalSegments());
        retention.addProperty(
                "is_tiered",
                settings.get(ConfigOptions.REMOTE_LOG_TASK_INTERVAL_DURATION).toMillis() > 0);
        retention.addProperty("has_lake", log.isDataLakeEnabled());
        return retention;
    }

    private Replica replicaOf(TableBucket bucket) {
        ReplicaManager.HostedReplica hosted = replicas.getReplica(bucket);
        if (hosted instanceof ReplicaManager.OnlineReplica) {
            return ((ReplicaManager.OnlineReplica) hosted).getReplica();
        }
        if (hosted instanceof ReplicaManager.NoneReplica) {
            return null;
        }
        throw new Failure("UNAVAILABLE", "Fluss has taken the replica offline.");
    }

    static Lock leaderLock(Replica replica) {
        return ((ReadWriteLock) Internals.LEADER_LOCK.of(replica)).readLock();
    }

    private static <T> T under(Lock lock, long millis, Callable<T> call) throws Exception {
        if (!lock.tryLock(millis, TimeUnit.MILLISECONDS)) {
            throw new Failure("UNAVAILABLE", "A bucket's leader is changing there.");
        }
        try {
            return call.call();
        } finally {
            lock.unlock();
        }
    }
}
