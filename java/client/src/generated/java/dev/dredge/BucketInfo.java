// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.time.Instant;
import java.util.Optional;

/** One bucket of an operation. A value is absent until the bucket has got far enough to have it. */
public final class BucketInfo {
    private final Fields fields;

    BucketInfo(Fields fields) {
        this.fields = fields;
    }

    /** The bucket's database. */
    public String getDatabaseName() {
        return fields.text("database_name").orElseThrow(Fields.missing("database_name"));
    }

    /** The bucket's table. */
    public String getTableName() {
        return fields.text("table_name").orElseThrow(Fields.missing("table_name"));
    }

    /** The bucket's partition. */
    public Optional<String> getPartitionName() {
        return fields.text("partition_name");
    }

    /** Fluss's id of the table. */
    public long getTableId() {
        return fields.number("table_id").orElseThrow(Fields.missing("table_id"));
    }

    /** Fluss's id of the partition. */
    public Optional<Long> getPartitionId() {
        return fields.number("partition_id");
    }

    /** The bucket's number. */
    public int getBucket() {
        return fields.number("bucket").map(Long::intValue).orElseThrow(Fields.missing("bucket"));
    }

    /** PENDING, RUNNING, SUCCEEDED, FAILED or CANCELLED. */
    public BucketStatus getStatus() {
        return fields.constant("bucket_status", BucketStatus.UNKNOWN).orElseThrow(Fields.missing("bucket_status"));
    }

    /** The TabletServer that took the bucket. */
    public Optional<Integer> getServerId() {
        return fields.number("server_id").map(Long::intValue);
    }

    /** While running: WAITING, INSPECTING, COMPACTING, SNAPSHOTTING, COMMITTING, PUBLISHING or CLEANING_UP. */
    public Optional<String> getPhase() {
        return fields.text("phase");
    }

    /** Why the phase is WAITING: the rate, a short disk, writers under pressure, ZooKeeper, a snapshot that failed, or a pause. */
    public Optional<String> getWaitingReason() {
        return fields.text("waiting_reason");
    }

    /** When the work on the bucket started. */
    public Optional<Instant> getStartTime() {
        return fields.time("start_time");
    }

    /** When the work on the bucket ended. */
    public Optional<Instant> getEndTime() {
        return fields.time("end_time");
    }

    /** While running: the input that is done. */
    public Optional<Long> getBytesDone() {
        return fields.number("bytes_done");
    }

    /** While running: all input. */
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

    /** What the compaction read. */
    public Optional<Long> getBytesRead() {
        return fields.number("bytes_read");
    }

    /** What the compaction wrote. */
    public Optional<Long> getBytesWritten() {
        return fields.number("bytes_written");
    }

    /** Live SST files before the compaction. */
    public Optional<Long> getFilesBefore() {
        return fields.number("files_before");
    }

    /** Live SST files after the compaction. */
    public Optional<Long> getFilesAfter() {
        return fields.number("files_after");
    }

    /** The SST files that the compaction replaced. */
    public Optional<Long> getFilesRewritten() {
        return fields.number("files_rewritten");
    }

    /** Deletion markers before the compaction. */
    public Optional<Long> getTombstonesBefore() {
        return fields.number("tombstones_before");
    }

    /** Deletion markers after the compaction. */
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

    /** The share of the time, 0 to 1, spent on the bucket's own work and not on coordination. */
    public Optional<Double> getEfficiency() {
        return fields.fraction("efficiency");
    }

    /** The code and message, if the bucket failed. */
    public Optional<CompactionException> getError() {
        return fields.error("error");
    }

    /** When the phase began. */
    public Optional<Instant> getPhaseTime() {
        return fields.time("phase_time");
    }

    /** For a RECLAIM, the changelog's offset before the first step. No row that was deleted or overwritten below it is left in the files. */
    public Optional<Long> getCoveredLogOffset() {
        return fields.number("covered_log_offset");
    }

    /** Files in another layout than the server's, before the compaction. */
    public Optional<Long> getStaleFilesBefore() {
        return fields.number("stale_files_before");
    }

    /** Files in another layout than the server's, after the compaction. */
    public Optional<Long> getStaleFilesAfter() {
        return fields.number("stale_files_after");
    }

    /** Why the work is in no snapshot, where none was to be taken. */
    public Optional<String> getNoSnapshotReason() {
        return fields.text("no_snapshot_reason");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
