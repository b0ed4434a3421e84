package dev.dredge;

import java.util.List;
import java.util.Optional;

/** What a table holds and what a compaction would do to it. Unseen buckets are in no figure. */
public final class TableInspection {
    private final Fields fields;

    TableInspection(Fields fields) {
        this.fields = fields;
    }

    public String getDatabaseName() {
        return fields.requiredText("database_name");
    }

    public String getTableName() {
        return fields.requiredText("table_name");
    }

    /** The unseen ones too. */
    public long getBuckets() {
        return fields.requiredNumber("buckets");
    }

    /** The leaders' live SST bytes, with a guess for what is not flushed yet. */
    public long getBytes() {
        return fields.requiredNumber("bytes");
    }

    public long getFiles() {
        return fields.requiredNumber("files");
    }

    public long getTombstones() {
        return fields.requiredNumber("tombstones");
    }

    /** Of all entries, 0 to 1. */
    public double getTombstoneShare() {
        return fields.fraction("tombstone_share").orElse(0.0);
    }

    /** Of the bytes, 0 to 1: rows that the table's TTL has expired. Empty if it is not known. */
    public Optional<Double> getExpiredShare() {
        return fields.fraction("expired_share");
    }

    public long getTinyFiles() {
        return fields.requiredNumber("tiny_files");
    }

    /** In files whose layout differs from the servers' settings. */
    public long getStaleBytes() {
        return fields.requiredNumber("stale_bytes");
    }

    /**
     * Empty if no mode is worth running. {@link CompactionMode#UNKNOWN} if that depends on an
     * expired share that is not known.
     */
    public Optional<CompactionMode> getAdvice() {
        return fields.text("advice")
                .map(given -> fields.constant("advice", CompactionMode.UNKNOWN));
    }

    /** The mode that the estimates are for: the request's, or else the advised one. */
    public Optional<CompactionMode> getMode() {
        return fields.text("compaction_type")
                .map(given -> fields.constant("compaction_type", CompactionMode.UNKNOWN));
    }

    public long getEstimatedBytesRewritten() {
        return fields.requiredNumber("estimated_bytes_rewritten");
    }

    public long getEstimatedBytesFreed() {
        return fields.requiredNumber("estimated_bytes_freed");
    }

    public long getEstimatedBytesUploaded() {
        return fields.requiredNumber("estimated_bytes_uploaded");
    }

    /** The extra local disk that the largest step takes. */
    public long getEstimatedPeakDisk() {
        return fields.requiredNumber("estimated_peak_disk");
    }

    public long getUnseenBuckets() {
        return fields.requiredNumber("unseen_buckets");
    }

    /** The first of the unseen buckets, each with the reason. */
    public List<String> getUnseen() {
        return fields.texts("unseen");
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
