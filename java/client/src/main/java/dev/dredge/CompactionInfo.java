package dev.dredge;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** An operation as one server saw it at one moment. */
public final class CompactionInfo {
    private final Fields fields;

    CompactionInfo(Fields fields) {
        this.fields = fields;
    }

    public String getOperationId() {
        return fields.requiredText("operation_id");
    }

    public CompactionMode getMode() {
        return fields.constant("compaction_type", CompactionMode.UNKNOWN);
    }

    public CompactionStatus getStatus() {
        return fields.constant("compaction_status", CompactionStatus.UNKNOWN);
    }

    /** Whether the status is final. This holds for a status that is newer than this client, too. */
    public boolean hasEnded() {
        return getEndTime().isPresent();
    }

    /** The scope's database, or "*" for the whole cluster. */
    public String getDatabaseName() {
        return fields.requiredText("database_name");
    }

    public Optional<String> getTableName() {
        return fields.text("table_name");
    }

    public Optional<String> getPartitionName() {
        return fields.text("partition_name");
    }

    public Instant getCreateTime() {
        return Instant.ofEpochMilli(fields.requiredNumber("create_time"));
    }

    /** The number of buckets: pending + running + succeeded + failed + cancelled. */
    public long getTotal() {
        return fields.requiredNumber("total");
    }

    public long getPending() {
        return fields.requiredNumber("pending");
    }

    public long getRunning() {
        return fields.requiredNumber("running");
    }

    public long getSucceeded() {
        return fields.requiredNumber("succeeded");
    }

    public long getFailed() {
        return fields.requiredNumber("failed");
    }

    public long getCancelled() {
        return fields.requiredNumber("cancelled");
    }

    /** When any bucket last moved forward. */
    public Optional<Instant> getLastProgressTime() {
        return fields.time("last_progress_time");
    }

    /** When the server put this answer together. */
    public Optional<Instant> getObservedTime() {
        return fields.time("observed_time");
    }

    /** When the operation's durable record was last written. */
    public Optional<Instant> getPersistedTime() {
        return fields.time("persisted_time");
    }

    /** Why the first failed bucket failed. */
    public Optional<CompactionException> getFirstError() {
        return fields.object("first_error").map(CompactionException::of);
    }

    /** The buckets that are running now. */
    public List<BucketInfo> getCurrentExecutions() {
        return fields.list("current_executions", BucketInfo::new);
    }

    /** Live SST bytes of the succeeded buckets, before their compaction. */
    public Optional<Long> getBytesBefore() {
        return fields.number("bytes_before");
    }

    /** Live SST bytes of the succeeded buckets, after their compaction. */
    public Optional<Long> getBytesAfter() {
        return fields.number("bytes_after");
    }

    public Optional<Long> getBytesRead() {
        return fields.number("bytes_read");
    }

    public Optional<Long> getBytesWritten() {
        return fields.number("bytes_written");
    }

    public Optional<Instant> getEndTime() {
        return fields.time("end_time");
    }

    /** Why the operation was cancelled: REQUESTED, DEADLINE or PREEMPTED. */
    public Optional<String> getEndReason() {
        return fields.text("end_reason");
    }

    /** The options in effect, defaults included. */
    public Optional<String> getOptions() {
        return fields.text("options");
    }

    /** The principal that submitted the operation. */
    public Optional<String> getSubmitter() {
        return fields.text("submitter");
    }

    /**
     * The share of the time, 0 to 1, spent on the buckets' own work rather than on coordination.
     */
    public Optional<Double> getEfficiency() {
        return fields.fraction("efficiency");
    }

    /** The input that this operation has dealt with, each byte counted once. */
    public Optional<Long> getBytesDone() {
        return fields.number("bytes_done");
    }

    /** An estimate, in which the pending buckets count as average ones. */
    public Optional<Long> getBytesRemaining() {
        return fields.number("bytes_remaining");
    }

    /** Bytes read and written, on average since the start or the last resume or change of rate. */
    public Optional<Long> getBytesPerSecond() {
        return fields.number("bytes_per_second");
    }

    /** Empty until there is a pace to go by, and while the operation is paused or stopping. */
    public Optional<Instant> getEstimatedEndTime() {
        return fields.time("estimated_end_time");
    }

    /** When the servers will stop the operation, while it is active. */
    public Optional<Instant> getDeadline() {
        return fields.time("deadline");
    }

    /** True from a pause until the resume, also before the status has become PAUSED. */
    public boolean isPauseRequested() {
        return fields.flag("pause_requested");
    }

    /** The layout that a MIGRATE aims at. */
    public Optional<String> getTargetLayout() {
        return fields.text("target_layout");
    }

    /** How many files of the ended buckets had another layout than the servers' before. */
    public Optional<Long> getStaleFiles() {
        return fields.number("stale_files");
    }

    /** Whether the background service started the operation. */
    public boolean isAutomatic() {
        return fields.flag("automatic");
    }

    /**
     * How many of the succeeded buckets have {@link BucketInfo#getNoSnapshotReason no snapshot}.
     */
    public long getWithoutSnapshot() {
        return fields.number("without_snapshot").orElse(0L);
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
