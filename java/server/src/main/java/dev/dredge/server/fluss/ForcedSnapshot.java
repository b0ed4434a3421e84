package dev.dredge.server.fluss;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.File;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.fluss.fs.FileSystem;
import org.apache.fluss.fs.FileSystemSafetyNet;
import org.apache.fluss.fs.FsPath;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.server.kv.KvTablet;
import org.apache.fluss.server.kv.autoinc.AutoIncIDRange;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotRunnable;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager.SnapshotTarget;
import org.apache.fluss.server.kv.snapshot.SnapshotLocation;
import org.apache.fluss.server.kv.snapshot.SnapshotResult;
import org.apache.fluss.server.kv.snapshot.TabletState;
import org.apache.fluss.server.replica.Replica;
import org.apache.fluss.server.replica.ReplicaManager;
import org.apache.fluss.server.zk.ZooKeeperClient;
import org.apache.fluss.server.zk.data.BucketSnapshot;

/**
 * One snapshot at a time outside Fluss's schedule, taken with Fluss's own parts. Not thread-safe.
 */
final class ForcedSnapshot {
    private final ReplicaManager replicas;
    private final TableBucket bucket;
    private final KvTablet tablet;
    private final int leaderEpoch;
    private final PeriodicSnapshotManager manager;
    private final SnapshotTimer timer;
    private final SnapshotTarget target;
    private final ZooKeeperClient zooKeeper;
    private final Runnable checkLeader;

    /** The latest committed snapshot, or null. */
    private BucketSnapshot committed;

    private SnapshotRunnable snapshot;
    private RunnableFuture<?> upload;
    private NotingFileSystem uploadFiles;
    private Thread uploader;
    private SnapshotResult offered;
    private boolean isConfirmed;
    private boolean areSnapshotsAllowed = true;

    /** The caller holds the replica's leader lock. */
    ForcedSnapshot(
            ReplicaManager replicas,
            Replica replica,
            ZooKeeperClient zooKeeper,
            Runnable checkLeader) {
        this.replicas = replicas;
        bucket = replica.getTableBucket();
        tablet = replica.getKvTablet();
        leaderEpoch = replica.getLeaderEpoch();
        manager = replica.getKvSnapshotManager();
        timer = new SnapshotTimer(manager);
        target = IdleSnapshots.targetOf(manager);
        this.zooKeeper = zooKeeper;
        this.checkLeader = checkLeader;
    }

    /** Keeps Fluss from taking a snapshot until {@link #close}. Null while it is taking one. */
    JsonElement hold() throws Exception {
        if (!timer.hold()) {
            return null;
        }
        // This also finds ZooKeeper gone before Fluss would wait for it under the bucket's lock.
        committed = zooKeeper.getTableBucketLatestSnapshot(bucket).orElse(null);
        return describe(underLock(tablet::getTabletState));
    }

    /** Lets Fluss's next periodic snapshot run, even if nothing is written until then. */
    JsonElement repeat() {
        IdleSnapshots.allowNext(manager, committed.getLogOffset());
        return null;
    }

    /** While they are not allowed, {@link #close} does not give Fluss its timer back. */
    void allow(boolean isAllowed) {
        areSnapshotsAllowed = isAllowed;
    }

    /** Makes the local snapshot and lists its files. */
    JsonElement begin() throws Exception {
        snapshot = underLock(this::initSnapshot);
        upload = (RunnableFuture<?>) Internals.UPLOAD.of(snapshot);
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
        SnapshotLocation location = snapshot.getSnapshotLocation();
        local.addProperty("own_folder", location.getSnapshotDirectory().toString());
        local.addProperty("shared_folder", Internals.SHARED_FOLDER.of(location).toString());
        return local;
    }

    private <T> T underLock(Callable<T> call) throws ExecutionException, InterruptedException {
        FutureTask<T> task = new FutureTask<>(call);
        tablet.getGuardedExecutor().execute(task);
        return task.get();
    }

    private JsonObject describe(TabletState state) {
        JsonArray ranges = new JsonArray();
        if (state.getAutoIncIDRanges() != null) {
            for (AutoIncIDRange range : state.getAutoIncIDRanges()) {
                JsonArray ends = new JsonArray();
                ends.add(range.getStart());
                ends.add(range.getEnd());
                ranges.add(ends);
            }
        }
        JsonObject described = new JsonObject();
        described.addProperty("is_enabled", timer.isEnabled());
        described.addProperty("log_offset", state.getFlushedLogOffset());
        described.addProperty(
                "committed_log_offset", committed == null ? null : committed.getLogOffset());
        described.addProperty(
                "committed_metadata_path", committed == null ? null : committed.getMetadataPath());
        described.add("id_ranges", ranges);
        return described;
    }

    private SnapshotRunnable initSnapshot() throws Exception {
        checkLeader.run();
        long logOffset = committed == null ? 0 : committed.getLogOffset();
        return IdleSnapshots.initAt(target, logOffset, target::initSnapshot)
                .orElseThrow(ForcedSnapshot::noOffsetYet);
    }

    /** A new leader's offset is -1 until all its followers have fetched from it. */
    private static IllegalStateException noOffsetYet() {
        return new IllegalStateException("The bucket's followers have not caught up yet");
    }

    /** Null if the upload has not ended within the time. */
    JsonElement upload(FsPath notes, long timeoutMillis) throws Exception {
        if (uploader == null) {
            SnapshotLocation location = snapshot.getSnapshotLocation();
            uploadFiles =
                    new NotingFileSystem(
                            (FileSystem) Internals.UPLOAD_FILES.of(location),
                            location.getSnapshotDirectory(),
                            notes);
            Internals.UPLOAD_FILES.set(location, uploadFiles);
            // Losing the leadership interrupts this thread, so it must not be the one that commits.
            uploader = Daemons.start("dredge-upload", this::runUpload);
        }
        uploader.join(timeoutMillis);
        if (uploader.isAlive()) {
            return null;
        }
        TabletState state = result().getTabletState();
        saveHighWatermarks();
        return describe(state);
    }

    /**
     * A killed server cuts its log back to the saved watermark, and cannot restore a snapshot that
     * lies beyond it.
     */
    private void saveHighWatermarks() {
        // Until then, saving would lose the watermarks of the replicas that are still to load.
        if (!((AtomicBoolean) Internals.HAS_ALL_REPLICAS.of(replicas)).get()) {
            throw new IllegalStateException("The server is still loading its buckets");
        }
        Internals.SAVE_WATERMARKS.of(replicas);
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
                IdleSnapshots.allowNext(manager, offered.getTabletState().getFlushedLogOffset());
            }
            snapshot = null;
            uploadFiles = null;
            uploader = null;
            offered = null;
            if (areSnapshotsAllowed) {
                timer.release(isConfirmed);
            }
            isConfirmed = false;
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

    /** Rust then removes the shared files that were noted. */
    private void discard() throws InterruptedException {
        upload.cancel(true);
        if (uploader != null) {
            uploader.join();
            uploadFiles.stop();
        }
        target.handleSnapshotFailure(
                snapshot.getSnapshotId(),
                snapshot.getSnapshotLocation(),
                new CancellationException("Dredge did not commit this snapshot"));
    }

    private SnapshotResult result() throws ExecutionException, InterruptedException {
        return (SnapshotResult) upload.get();
    }
}
