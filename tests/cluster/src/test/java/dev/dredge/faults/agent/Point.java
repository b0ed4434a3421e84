package dev.dredge.faults.agent;

/** A place in a server's code where a test can stop or fail a thread. In a bucket's order. */
public enum Point {
    /** Reached in each RECLAIM of a bucket that continues no earlier one. */
    INSPECTION_BEGINS(Owner.DATABASE, "flush"),
    STEP_BEGINS(Owner.DATABASE, "compact"),
    STEP_ENDED(Owner.DATABASE, "compact"),
    SNAPSHOT_BEGINS(Owner.SNAPSHOT, "begin"),
    UPLOAD_BEGINS(Owner.SNAPSHOT, "runUpload"),
    UPLOAD_ENDED(Owner.SNAPSHOT, "runUpload"),
    /** Past Dredge's own checks: from here on only Fluss can refuse the snapshot. */
    COMMIT_BEGINS(Owner.SNAPSHOT, "commit"),
    COMMIT_ENDED(Owner.SNAPSHOT, "commit"),
    CLEANUP_BEGINS(Owner.BUCKET, "close"),
    /** Only the publication of the result is left. */
    CLEANUP_ENDED(Owner.BUCKET, "close"),

    /** An erasure is about to write into the MANIFEST, or has done so. */
    SNAPSHOT_PERMISSION_ENDED(Owner.SNAPSHOT, "allow"),
    /** An erasure has found an unused folder, and holds none of Fluss's locks yet. */
    RETIREMENT_BEGINS(Owner.REPLICAS, "retire"),
    /** It holds them now. */
    RENAME_BEGINS(Owner.REPLICAS, "rename"),
    RETIREMENT_ENDED(Owner.REPLICAS, "retire"),

    ABORT_BEGINS(Owner.DATABASE, "abortForClose"),
    /** Fluss wants to close a database, and waits for those who hold a lease on it. */
    LEASE_WAIT_BEGINS(Owner.GUARD, "close"),
    LEASE_WAIT_ENDED(Owner.GUARD, "close"),

    // Inside Fluss's upload, of its own snapshots too.
    REMOTE_FILE_BEGINS(Owner.REMOTE_FILE, "createStream"),
    /** Every file is uploaded, and the upload has yet to hand them over. */
    CHECKPOINT_REMOVAL_BEGINS(Owner.CHECKPOINT, "release"),
    UPLOAD_CANCEL_ENDED(Owner.UPLOAD, "cancel"),

    /** To fail here is to have no thread left. */
    THREAD_START_BEGINS(Owner.THREADS, "start");

    final Owner owner;
    final String method;

    Point(Owner owner, String method) {
        this.owner = owner;
        this.method = method;
    }

    /** Such a point is not reached if the method throws. */
    boolean isAtReturn() {
        return name().endsWith("_ENDED");
    }

    enum Owner {
        DATABASE("dev/dredge/internal/RocksDatabase", "new java.io.File(db.getName()).getParent()"),
        SNAPSHOT("dev/dredge/server/fluss/ForcedSnapshot", "tablet.getKvTabletDir().getPath()"),
        BUCKET("dev/dredge/server/fluss/HeldBucket", "tablet.getKvTabletDir().getPath()"),
        REPLICAS("dev/dredge/server/fluss/LocalReplicas", "\"-\""),
        GUARD("org/apache/fluss/server/utils/ResourceGuard", "\"-\""),
        REMOTE_FILE(
                "org/apache/fluss/server/kv/snapshot/SnapshotLocation$FsSnapshotOutputStream",
                "\"-\""),
        CHECKPOINT(
                "org/apache/fluss/server/kv/snapshot/RocksIncrementalSnapshot$NativeRocksDBSnapshotResources",
                "\"-\""),
        UPLOAD("org/apache/fluss/server/kv/snapshot/AsyncSnapshotCallable", "\"-\""),
        THREADS("dev/dredge/server/fluss/Daemons", "\"-\"");

        final String className;

        /** Java source that gives the bucket's folder, inside that class. */
        final String folder;

        Owner(String className, String folder) {
            this.className = className;
            this.folder = folder;
        }
    }
}
