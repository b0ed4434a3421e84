package dev.dredge.server.fluss;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.File;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.fs.FileSystemSafetyNet;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.server.kv.KvTablet;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotRunnable;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotTarget;
import org.apache.fluss.server.kv.snapshot.SnapshotResult;
import org.apache.fluss.server.replica.Replica;
import org.apache.fluss.server.zk.ZooKeeperClient;
import org.apache.fluss.server.zk.data.BucketSnapshot;

/**
 * One snapshot at a time outside Fluss's schedule, taken with Fluss's own parts. Not thread-safe.
 *
 * <p>Overlapping snapshots delete each other's files, and {@code triggerSnapshot} would start a
 * second timer for good. So this takes the bucket's pending timer task away, and {@link #close}
 * schedules exactly one again.
 */
final class ForcedSnapshot {
    private final TableBucket bucket;
    private final KvTablet tablet;
    private final int leaderEpoch;
    private final PeriodicSnapshotManager manager;
    private final SnapshotTarget target;
    private final ZooKeeperClient zooKeeper;
    private final Runnable checkLeader;

    private boolean hasTimer;
    private long timerDueNanos;
    private Long committedOffset;
    private SnapshotRunnable snapshot;
    private RunnableFuture<?> upload;
    private Thread uploader;
    private SnapshotResult offered;
    private boolean isConfirmed;

    /** The caller holds the replica's leader lock. */
    ForcedSnapshot(Replica replica, ZooKeeperClient zooKeeper, Runnable checkLeader) {
        bucket = replica.getTableBucket();
        tablet = replica.getKvTablet();
        leaderEpoch = replica.getLeaderEpoch();
        manager = replica.getKvSnapshotManager();
        target = (SnapshotTarget) Member.TARGET.of(manager);
        this.zooKeeper = zooKeeper;
        this.checkLeader = checkLeader;
    }

    /** Makes the local snapshot and lists its files. Null while Fluss is taking one itself. */
    JsonElement begin() throws Exception {
        if (!takeTimer()) {
            return null;
        }
        // This also finds ZooKeeper gone before Fluss would wait for it under the bucket's lock.
        committedOffset =
                zooKeeper
                        .getTableBucketLatestSnapshot(bucket)
                        .map(BucketSnapshot::getLogOffset)
                        .orElse(null);
        FutureTask<SnapshotRunnable> underLock = new FutureTask<>(this::initSnapshot);
        tablet.getGuardedExecutor().execute(underLock);
        snapshot = underLock.get();
        upload = (RunnableFuture<?>) Member.UPLOAD.of(snapshot);
        if (snapshot.getBucketLeaderEpoch() != leaderEpoch) {
            throw new IllegalStateException("The leader epoch has changed");
        }

        File folder = new File(tablet.getKvTabletDir(), "snap-" + snapshot.getSnapshotId());
        JsonArray files = new JsonArray();
        for (String name : Objects.requireNonNull(folder.list(), "No folder " + folder)) {
            files.add(name);
        }
        JsonObject local = new JsonObject();
        local.addProperty("id", snapshot.getSnapshotId());
        local.add("files", files);
        return local;
    }

    private SnapshotRunnable initSnapshot() throws Exception {
        checkLeader.run();
        long latestOffset = (Long) Member.SNAPSHOT_OFFSET.of(target);
        allowSnapshotAt(committedOffset == null ? 0 : committedOffset);
        try {
            return target.initSnapshot().orElseThrow(ForcedSnapshot::noOffsetYet);
        } finally {
            // Otherwise an idle bucket's next periodic snapshot would run into whatever failed
            // ours, and Fluss stops a bucket's snapshots for good when one cannot begin.
            Member.SNAPSHOT_OFFSET.set(target, latestOffset);
        }
    }

    /**
     * Fluss skips a snapshot unless the log has passed the last one's offset. That is also its only
     * guard against going backwards, when a lagging follower lowers the bucket's offset.
     */
    private void allowSnapshotAt(long logOffset) {
        Member.SNAPSHOT_OFFSET.set(target, logOffset - 1);
    }

    /** A new leader's offset is -1 until all its followers have fetched from it. */
    private static IllegalStateException noOffsetYet() {
        return new IllegalStateException("The bucket's followers have not caught up yet");
    }

    /** Null if the upload has not ended within the time. */
    JsonElement upload(long patienceMillis) throws Exception {
        if (uploader == null) {
            // Losing the leadership interrupts this thread, so it must not be the one that commits.
            uploader = Daemons.start("dredge-upload", this::runUpload);
        }
        uploader.join(patienceMillis);
        if (uploader.isAlive()) {
            return null;
        }
        JsonObject uploaded = new JsonObject();
        uploaded.addProperty("log_offset", result().getTabletState().getFlushedLogOffset());
        uploaded.addProperty("committed_log_offset", committedOffset);
        return uploaded;
    }

    /** Never interrupt this: Fluss would delete files that its coordinator then commits. */
    JsonElement commit() throws Exception {
        offered = result();
        try {
            target.handleSnapshotResult(
                    snapshot.getSnapshotId(),
                    snapshot.getCoordinatorEpoch(),
                    snapshot.getBucketLeaderEpoch(),
                    snapshot.getSnapshotLocation(),
                    offered);
            isConfirmed = true;
        } catch (Throwable t) {
            throw new ExecutionException(t);
        }
        return null;
    }

    void close() throws InterruptedException {
        try {
            // Once offered, a snapshot may be committed whatever we were told: delete nothing.
            if (snapshot != null && offered == null) {
                discard();
            }
        } finally {
            if (offered != null) {
                // Fluss retains the snapshot before ours too. Only a further one releases the old
                // files, and an idle bucket would never take it.
                allowSnapshotAt(offered.getTabletState().getFlushedLogOffset());
            }
            snapshot = null;
            uploader = null;
            offered = null;
            if (hasTimer) {
                returnTimer();
            }
            isConfirmed = false;
        }
    }

    /**
     * Only a committed snapshot starts a new interval: a failed one must not put off Fluss's own.
     */
    private void returnTimer() {
        hasTimer = false;
        if (isConfirmed) {
            Member.RESTART_TIMER.of(manager);
        } else {
            long left = TimeUnit.NANOSECONDS.toMillis(timerDueNanos - System.nanoTime());
            Member.SET_TIMER.of(manager, Math.max(left, 0));
        }
    }

    private boolean takeTimer() {
        synchronized (manager) {
            if (hasTimer || !(Boolean) Member.TIMER_STARTED.of(manager)) {
                return true;
            }
            ScheduledThreadPoolExecutor timer =
                    (ScheduledThreadPoolExecutor) Member.TIMER.of(manager);
            RunnableScheduledFuture<?> task =
                    (RunnableScheduledFuture<?>) Member.TIMER_TASK.of(manager);
            hasTimer = timer.remove(task);
            timerDueNanos = System.nanoTime() + task.getDelay(TimeUnit.NANOSECONDS);
            return hasTimer;
        }
    }

    private void runUpload() {
        FileSystemSafetyNet.initializeSafetyNetForThread();
        try {
            upload.run();
        } finally {
            FileSystemSafetyNet.closeSafetyNetAndGuardedResourcesForThread();
        }
    }

    private void discard() throws InterruptedException {
        upload.cancel(true);
        if (uploader != null) {
            uploader.join();
        }
        Exception cause = new CancellationException("Dredge did not commit this snapshot");
        try {
            result().getKvSnapshotHandle().discard();
        } catch (ExecutionException | CancellationException unfinished) {
            // An upload that does not finish removes its own files.
            cause = unfinished;
        }
        target.handleSnapshotFailure(
                snapshot.getSnapshotId(), snapshot.getSnapshotLocation(), cause);
    }

    private SnapshotResult result() throws ExecutionException, InterruptedException {
        return (SnapshotResult) upload.get();
    }
}
