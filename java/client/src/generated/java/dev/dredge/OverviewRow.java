// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.time.Instant;
import java.util.Optional;

/** One line of the status page. */
public final class OverviewRow {
    private final Fields fields;

    OverviewRow(Fields fields) {
        this.fields = fields;
    }

    /** SERVER, OPERATION, SCHEDULE or FAILURE. */
    public String getKind() {
        return fields.text("kind").orElseThrow(Fields.missing("kind"));
    }

    /** The server, the operation's id, or the schedule's name. */
    public String getName() {
        return fields.text("name").orElseThrow(Fields.missing("name"));
    }

    /** As <code>server_status</code>, <code>compaction_status</code> or <code>schedule_status</code> has it. */
    public String getStatus() {
        return fields.text("status").orElseThrow(Fields.missing("status"));
    }

    /** Why a server is not ready, how far an operation is, why a schedule is idle, or what failed. */
    public Optional<String> getDetail() {
        return fields.text("detail");
    }

    /** What became of a schedule's latest operation. */
    public Optional<String> getLastResult() {
        return fields.text("last_result");
    }

    /** When that was, or when a failed operation ended. */
    public Optional<Instant> getLastResultTime() {
        return fields.time("last_result_time");
    }

    /** By a schedule's ended operations, or by an operation's succeeded buckets. */
    public Optional<Long> getBytesFreed() {
        return fields.number("bytes_freed");
    }

    /** When a schedule starts work again, at the earliest. */
    public Optional<Instant> getNextStartTime() {
        return fields.time("next_start_time");
    }

    /** When the active operation ends at its present pace. */
    public Optional<Instant> getEstimatedEndTime() {
        return fields.time("estimated_end_time");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
