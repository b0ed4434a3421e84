// Generated from native/control/src/api by ./dev generate. Do not edit.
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

    /** The id that the other calls take. */
    public String getOperationId() {
        return fields.text("operation_id").orElseThrow(Fields.missing("operation_id"));
    }

    /** The mode. */
    public CompactionMode getMode() {
        return fields.constant("compaction_type", CompactionMode.UNKNOWN).orElseThrow(Fields.missing("compaction_type"));
    }

    /** The status. */
    public CompactionStatus getStatus() {
        return fields.constant("compaction_status", CompactionStatus.UNKNOWN).orElseThrow(Fields.missing("compaction_status"));
    }

    /** The scope's database, or <code>*</code> if it reaches beyond one. */
    public String getDatabaseName() {
        return fields.text("database_name").orElseThrow(Fields.missing("database_name"));
    }

    /** The scope's table, or its list of tables. */
    public Optional<String> getTableName() {
        return fields.text("table_name");
    }

    /** The scope's partitions. */
    public Optional<String> getPartitionName() {
        return fields.text("partition_name");
    }

    /** When the operation was submitted. */
    public Instant getCreateTime() {
        return fields.time("create_time").orElseThrow(Fields.missing("create_time"));
    }

    /** Its chosen buckets: pending, running, succeeded, failed and cancelled ones together. */
    public long getTotal() {
        return fields.number("total").orElseThrow(Fields.missing("total"));
    }

    /** The buckets that have not started. */
    public long getPending() {
        return fields.number("pending").orElseThrow(Fields.missing("pending"));
    }

    /** The buckets that a server has taken. */
    public long getRunning() {
        return fields.number("running").orElseThrow(Fields.missing("running"));
    }

    /** The buckets that have succeeded. */
    public long getSucceeded() {
        return fields.number("succeeded").orElseThrow(Fields.missing("succeeded"));
    }

    /** The buckets that have failed. */
    public long getFailed() {
        return fields.number("failed").orElseThrow(Fields.missing("failed"));
    }

    /** The buckets that were cancelled. */
    public long getCancelled() {
        return fields.number("cancelled").orElseThrow(Fields.missing("cancelled"));
    }

    /** When any bucket last moved forward. */
    public Optional<Instant> getLastProgressTime() {
        return fields.time("last_progress_time");
    }

    /** When the server put this answer together. */
    public Optional<Instant> getObservedTime() {
        return fields.time("observed_time");
    }

    /** When the state that this answer shows was last saved. */
    public Optional<Instant> getPersistedTime() {
        return fields.time("persisted_time");
    }

    /** The code and message of the first failure. */
    public Optional<CompactionException> getFirstError() {
        return fields.error("first_error");
    }

    /** The running buckets. SQL shows each as <code>shop.orders bucket 3 on server 1: COMPACTING 40% for 12 s</code>. */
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

    /** What the compaction has read so far, with the saved work that it continues. */
    public Optional<Long> getBytesRead() {
        return fields.number("bytes_read");
    }

    /** What the compaction has written so far, with the saved work that it continues. */
    public Optional<Long> getBytesWritten() {
        return fields.number("bytes_written");
    }

    /** When the operation ended. Absent until then. */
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

    /** The share of the buckets' time, 0 to 1, spent on their own work and not on coordination. */
    public Optional<Double> getEfficiency() {
        return fields.fraction("efficiency");
    }

    /** The input that this operation has dealt with, each byte counted once. */
    public Optional<Long> getBytesDone() {
        return fields.number("bytes_done");
    }

    /** An estimate of the rest. Pending buckets count as average ones. */
    public Optional<Long> getBytesRemaining() {
        return fields.number("bytes_remaining");
    }

    /** Bytes read and written, on average since the start, the last resume or the last change of rate. Absent while paused or stopping. */
    public Optional<Long> getBytesPerSecond() {
        return fields.number("bytes_per_second");
    }

    /** The end at that pace. Absent until there is a pace, and while paused or stopping. */
    public Optional<Instant> getEstimatedEndTime() {
        return fields.time("estimated_end_time");
    }

    /** While the operation is active, the earlier of <code>timeout</code> and <code>stop-at</code>. */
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

    /** How many files of the ended buckets differed from the servers' layout. */
    public Optional<Long> getStaleFiles() {
        return fields.number("stale_files");
    }

    /** True if a schedule started the operation. It then makes way for a person's. */
    public boolean isAutomatic() {
        return fields.flag("automatic");
    }

    /** How many of the succeeded buckets have a <code>no_snapshot_reason</code>. */
    public long getWithoutSnapshot() {
        return fields.number("without_snapshot").orElse(0L);
    }

    /** True if the operation erases. Its report has the verdict. */
    public boolean isErasure() {
        return fields.flag("erasure");
    }

    /** How many buckets the selectors have left out. */
    public long getLeftOut() {
        return fields.number("left_out").orElse(0L);
    }

    /** Why, as in <code>12 below min-gain, 4 in excluded tables</code>. */
    public Optional<String> getLeftOutReasons() {
        return fields.text("left_out_reasons");
    }

    /** The schedule that started the operation. */
    public Optional<String> getScheduleName() {
        return fields.text("schedule_name");
    }

    /** Whether the status is final. This holds for a status that is newer than this client, too. */
    public boolean hasEnded() {
        return getEndTime().isPresent();
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
