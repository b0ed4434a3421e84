package dev.dredge;

import java.time.Instant;
import java.util.Optional;

/** One bucket of an operation. A figure is empty until the bucket has got far enough to have it. */
public final class BucketInfo {
    private final Fields fields;

    BucketInfo(Fields fields) {
        this.fields = fields;
    }

    public String getDatabaseName() {
        return fields.requiredText("database_name");
    }

    public String getTableName() {
        return fields.requiredText("table_name");
    }

    public Optional<String> getPartitionName() {
        return fields.text("partition_name");
    }

    public long getTableId() {
        return fields.requiredNumber("table_id");
    }

    public Optional<Long> getPartitionId() {
        return fields.number("partition_id");
    }

    public int getBucket() {
        return (int) fields.requiredNumber("bucket");
    }

    public BucketStatus getStatus() {
        return fields.constant("bucket_status", BucketStatus.UNKNOWN);
    }

    /** The TabletServer that the bucket was dispatched to. */
    public Optional<Integer> getServerId() {
        return fields.number("server_id").map(Long::intValue);
    }

    /** What a running bucket is doing, such as COMPACTING or SNAPSHOTTING. */
    public Optional<String> getPhase() {
        return fields.text("phase");
    }

    /** Why the phase is WAITING. */
    public Optional<String> getWaitingReason() {
        return fields.text("waiting_reason");
    }

    public Optional<Instant> getStartTime() {
        return fields.time("start_time");
    }

    public Optional<Instant> getEndTime() {
        return fields.time("end_time");
    }

    /** Progress, out of {@link #getBytesTotal()}. */
    public Optional<Long> getBytesDone() {
        return fields.number("bytes_done");
    }

    public Optional<Long> getBytesTotal() {
        return fields.number("bytes_total");
    }

    /** Live SST bytes before the compaction. */
    public Optional<Long> getBytesBefore() {
        return fields.number("bytes_before");
    }

    /** Live SST bytes after the compaction. */
    public Optional<Long> getBytesAfter() {
        return fields.number("bytes_after");
    }

    public Optional<Long> getBytesRead() {
        return fields.number("bytes_read");
    }

    public Optional<Long> getBytesWritten() {
        return fields.number("bytes_written");
    }

    public Optional<Long> getFilesBefore() {
        return fields.number("files_before");
    }

    public Optional<Long> getFilesAfter() {
        return fields.number("files_after");
    }

    public Optional<Long> getFilesRewritten() {
        return fields.number("files_rewritten");
    }

    public Optional<Long> getTombstonesBefore() {
        return fields.number("tombstones_before");
    }

    public Optional<Long> getTombstonesAfter() {
        return fields.number("tombstones_after");
    }

    /** The committed Fluss snapshot that holds the result. */
    public Optional<Long> getSnapshotId() {
        return fields.number("snapshot_id");
    }

    /** The changelog offset up to which that snapshot holds the rows. */
    public Optional<Long> getLogOffset() {
        return fields.number("log_offset");
    }

    /**
     * The share of the time, 0 to 1, spent on the bucket's own work rather than on coordination.
     */
    public Optional<Double> getEfficiency() {
        return fields.fraction("efficiency");
    }

    /** Why the bucket failed. */
    public Optional<CompactionException> getError() {
        return fields.object("error").map(CompactionException::of);
    }

    /** When the phase began. */
    public Optional<Instant> getPhaseTime() {
        return fields.time("phase_time");
    }

    /** After a RECLAIM, no row that was deleted below this offset of the changelog is left. */
    public Optional<Long> getCoveredLogOffset() {
        return fields.number("covered_log_offset");
    }

    public Optional<Long> getStaleFilesBefore() {
        return fields.number("stale_files_before");
    }

    public Optional<Long> getStaleFilesAfter() {
        return fields.number("stale_files_after");
    }

    /** Why no snapshot holds the work, if none was to be taken. It can follow "because". */
    public Optional<String> getNoSnapshotReason() {
        return fields.text("no_snapshot_reason");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
