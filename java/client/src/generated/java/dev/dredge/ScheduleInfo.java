// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A schedule as one server saw it at one moment. */
public final class ScheduleInfo {
    private final Fields fields;

    ScheduleInfo(Fields fields) {
        this.fields = fields;
    }

    /** The name that it was given. The built-in one is <code>dredge.auto</code>. */
    public String getName() {
        return fields.text("name").orElseThrow(Fields.missing("name"));
    }

    /** WAITING, RUNNING, DONE or FAILED. */
    public ScheduleStatus getStatus() {
        return fields.constant("schedule_status", ScheduleStatus.UNKNOWN).orElseThrow(Fields.missing("schedule_status"));
    }

    /** The mode of its operations. */
    public CompactionMode getMode() {
        return fields.constant("compaction_type", CompactionMode.UNKNOWN).orElseThrow(Fields.missing("compaction_type"));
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

    /** The options in effect, defaults included. */
    public String getOptions() {
        return fields.text("options").orElseThrow(Fields.missing("options"));
    }

    /** The principal that added it, and whose rights it runs with. */
    public String getCreator() {
        return fields.text("creator").orElseThrow(Fields.missing("creator"));
    }

    /** When it was added. */
    public Instant getCreateTime() {
        return fields.time("create_time").orElseThrow(Fields.missing("create_time"));
    }

    /** Why it has no operation now. */
    public Optional<String> getWaitingReason() {
        return fields.text("waiting_reason");
    }

    /** The earliest time at which it starts work again. Absent while it runs, and after its end. */
    public Optional<Instant> getNextStartTime() {
        return fields.time("next_start_time");
    }

    /** How many rounds it has started. */
    public long getRounds() {
        return fields.number("rounds").orElseThrow(Fields.missing("rounds"));
    }

    /** Its running operation, or else its latest. */
    public Optional<String> getOperationId() {
        return fields.text("operation_id");
    }

    /** What became of its latest operation, or of its latest try to start one. */
    public Optional<String> getLastResult() {
        return fields.text("last_result");
    }

    /** When that was. */
    public Optional<Instant> getLastResultTime() {
        return fields.time("last_result_time");
    }

    /** When it last made progress or found nothing to do, with no failure. */
    public Optional<Instant> getLastSuccessTime() {
        return fields.time("last_success_time");
    }

    /** What all its ended operations have freed on the leaders' disks. */
    public long getBytesFreed() {
        return fields.number("bytes_freed").orElseThrow(Fields.missing("bytes_freed"));
    }

    /** The chosen buckets that are not finished yet, without those that are set aside. */
    public long getRemainingBuckets() {
        return fields.number("remaining_buckets").orElseThrow(Fields.missing("remaining_buckets"));
    }

    /** How many buckets it has set aside because they keep failing. */
    public long getSetAsideBuckets() {
        return fields.number("set_aside_buckets").orElseThrow(Fields.missing("set_aside_buckets"));
    }

    /** The first 10 of those, each with its error's code. */
    public List<String> getSetAside() {
        return fields.texts("set_aside");
    }

    /** True if it has stopped succeeding. */
    public boolean isFailing() {
        return fields.flag("failing");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
