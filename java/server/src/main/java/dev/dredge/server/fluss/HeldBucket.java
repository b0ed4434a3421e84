package dev.dredge.server.fluss;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.internal.Database;
import dev.dredge.internal.Failure;
import dev.dredge.internal.Host;
import dev.dredge.internal.RocksJava;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.apache.fluss.fs.FsPath;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.server.kv.KvTablet;
import org.apache.fluss.server.kv.rocksdb.RocksDBKv;
import org.apache.fluss.server.kv.snapshot.TabletState;
import org.apache.fluss.server.log.LogTablet;
import org.apache.fluss.server.replica.Replica;
import org.apache.fluss.server.replica.ReplicaManager;
import org.apache.fluss.server.utils.ResourceGuard;
import org.apache.fluss.server.zk.ZooKeeperClient;
import org.apache.fluss.utils.ExceptionUtils;

/**
 * A bucket in one leader epoch. Between answers nothing of it is leased or locked.
 *
 * <p>Fluss closes a tablet under its locks and waits for the leases, so code that holds a lease
 * must take none of Fluss's locks.
 */
public final class HeldBucket implements Host {
    private static final long LOCK_MILLIS = 200;

    private final ReplicaManager replicas;
    private final Replica replica;
    private final KvTablet tablet;
    private final int leaderEpoch;
    private final ResourceGuard guard;
    private final Database database;
    private final ForcedSnapshot snapshot;
    private final long snapshotBytes;

    HeldBucket(ReplicaManager replicas, ZooKeeperClient zooKeeper, TableBucket bucket)
            throws InterruptedException {
        this.replicas = replicas;
        replica = replicaOf(replicas, bucket);
        RocksDBKv kv;
        // Without the lock we could pair a tablet that is still restoring with the old epoch's
        // timer.
        Lock lock = LocalReplicas.leaderLock(replica);
        if (!lock.tryLock(LOCK_MILLIS, TimeUnit.MILLISECONDS)) {
            throw notLeader();
        }
        try {
            tablet = replica.getKvTablet();
            if (tablet == null || !replica.isLeader()) {
                throw notLeader();
            }
            kv = tablet.getRocksDBKv();
            if (kv == null || replica.getKvSnapshotManager() == null) {
                throw new Failure(
                        "UNAVAILABLE",
                        "Fluss has closed it because it is idle. A compaction opens it again.");
            }
            leaderEpoch = replica.getLeaderEpoch();
            snapshot = new ForcedSnapshot(replicas, replica, zooKeeper, this::checkLeader);
            snapshotBytes = replica.getKvSnapshotManager().getSnapshotSize();
        } finally {
            lock.unlock();
        }
        guard = kv.getResourceGuard();
        database = databaseOf(kv);
    }

    static Replica replicaOf(ReplicaManager replicas, TableBucket bucket) {
        ReplicaManager.HostedReplica hosted = replicas.getReplica(bucket);
        if (!(hosted instanceof ReplicaManager.OnlineReplica)) {
            throw notLeader();
        }
        return ((ReplicaManager.OnlineReplica) hosted).getReplica();
    }

    static Database databaseOf(RocksDBKv kv) {
        return RocksJava.database(Internals.DB.of(kv), Internals.FAMILY.of(kv));
    }

    /** The two counts are read without the tablet's lock, and need not be of the same moment. */
    public JsonObject describe() {
        TabletState state = tablet.getTabletState();
        JsonObject described = new JsonObject();
        described.addProperty("log_offset", state.getFlushedLogOffset());
        described.addProperty("log_end_offset", replica.getLocalLogEndOffset());
        described.addProperty("leader_epoch", leaderEpoch);
        described.addProperty("last_write", lastWrite(replica.getLogTablet()));
        described.addProperty("rows", state.getRowCount());
        described.addProperty("snapshot_bytes", snapshotBytes);
        described.add("row_ttl", Versions.rowTtl(replica.getTableInfo().getProperties().toMap()));
        return described;
    }

    @Override
    public JsonElement answer(String op, JsonObject request) throws Exception {
        checkLeader();
        switch (op) {
            case "check_leader":
                return null;
            case "hold_snapshots":
                return snapshotStep("taken", snapshot::hold);
            case "repeat_snapshot":
                return snapshot.repeat();
            case "allow_snapshots":
                snapshot.allow(request.get("is_allowed").getAsBoolean());
                return null;
            case "begin_snapshot":
                return snapshotStep("taken", snapshot::begin);
            case "upload_snapshot":
                long timeout = request.get("timeout_ms").getAsLong();
                FsPath notes = new FsPath(request.get("notes").getAsString());
                return snapshotStep("uploaded", () -> snapshot.upload(notes, timeout));
            case "commit_snapshot":
                return snapshotStep("confirmed by Fluss", snapshot::commit);
            case "end_snapshot":
                snapshot.close();
                return null;
            case "verify":
                // Reads a file and not the database, so a leader change need not wait for it.
                return database.answer(op, request);
            case "guards":
                return leased(() -> Versions.guards(replicas, tablet, tablet.getKvTabletDir()));
            case "writes":
                return leased(this::writes);
            default:
                return leased(() -> database.answer(op, request));
        }
    }

    public void close() throws InterruptedException {
        snapshot.close();
    }

    /** After a restart, Fluss may know no time. The active segment's file is no older than it. */
    private static long lastWrite(LogTablet log) {
        long time = log.localMaxTimestamp();
        return time > 0 ? time : log.activeLogSegment().getFileLogRecords().file().lastModified();
    }

    private JsonObject writes() throws Exception {
        JsonObject writes = new JsonObject();
        writes.addProperty("log_offset", tablet.getTabletState().getFlushedLogOffset());
        writes.add("sequence", database.answer("latest_sequence", writes));
        return writes;
    }

    private JsonElement leased(Callable<JsonElement> call) throws Exception {
        ResourceGuard.Lease lease;
        try {
            lease = guard.acquireResource();
        } catch (IOException closed) {
            throw notLeader();
        }
        try (lease) {
            return CloseWatch.during(call, guard::isClosed, database::abortForClose);
        }
    }

    private JsonElement snapshotStep(String what, Callable<JsonElement> step) {
        try {
            return step.call();
        } catch (Exception e) {
            checkLeader();
            String why = "the snapshot that saves the work could not be " + what + ": ";
            throw new Failure("SNAPSHOT_FAILED", why + describe(e), e);
        }
    }

    /** An error from Fluss's coordinator has that server's stack trace in its message. */
    private static String describe(Exception e) {
        String text = ExceptionUtils.stripExecutionException(e).toString();
        return text.lines().findFirst().orElse(text).replaceAll("\\.$", "");
    }

    private void checkLeader() {
        if (guard.isClosed()
                || !replica.isLeader()
                || replica.getLeaderEpoch() != leaderEpoch
                || replica.getKvTablet() != tablet) {
            throw notLeader();
        }
    }

    private static Failure notLeader() {
        return new Failure(
                "INTERRUPTED",
                "This server no longer leads it: its leader changed, its table was dropped or the"
                        + " server is stopping.");
    }
}
