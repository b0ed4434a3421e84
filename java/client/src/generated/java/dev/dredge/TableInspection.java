// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge;

import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What a table holds and what a compaction would do to it. With the option <code>by</code>, it stands for a partition, a bucket or a server. Unseen buckets are in no figure. */
public final class TableInspection {
    private final Fields fields;

    TableInspection(Fields fields) {
        this.fields = fields;
    }

    /** The table's database. <code>*</code> with <code>by=server</code>. */
    public String getDatabaseName() {
        return fields.text("database_name").orElseThrow(Fields.missing("database_name"));
    }

    /** The table's name. <code>*</code> with <code>by=server</code>. */
    public String getTableName() {
        return fields.text("table_name").orElseThrow(Fields.missing("table_name"));
    }

    /** How many of its buckets are chosen, unseen ones too. */
    public long getBuckets() {
        return fields.number("buckets").orElseThrow(Fields.missing("buckets"));
    }

    /** The leaders' live SST bytes, with a guess for what is not flushed yet. */
    public long getBytes() {
        return fields.number("bytes").orElseThrow(Fields.missing("bytes"));
    }

    /** The leaders' live SST files. */
    public long getFiles() {
        return fields.number("files").orElseThrow(Fields.missing("files"));
    }

    /** Deletion markers. */
    public long getTombstones() {
        return fields.number("tombstones").orElseThrow(Fields.missing("tombstones"));
    }

    /** Their share of all entries, 0 to 1. */
    public double getTombstoneShare() {
        return fields.fraction("tombstone_share").orElse(0.0);
    }

    /** Files under an eighth of their level's size that lie beside another such file. */
    public long getTinyFiles() {
        return fields.number("tiny_files").orElseThrow(Fields.missing("tiny_files"));
    }

    /** The bytes in files whose layout differs from the servers' settings. */
    public long getStaleBytes() {
        return fields.number("stale_bytes").orElseThrow(Fields.missing("stale_bytes"));
    }

    /** The mode that is worth running, if any. UNKNOWN if only an unknown <code>expired_share</code> could call for one. */
    public Optional<CompactionMode> getAdvice() {
        return fields.constant("advice", CompactionMode.UNKNOWN);
    }

    /** The mode that the estimates are for: the given one, or else the advice. */
    public Optional<CompactionMode> getMode() {
        return fields.constant("compaction_type", CompactionMode.UNKNOWN);
    }

    /** What the steps would read. It becomes the operation's <code>bytes_read</code>. */
    public long getEstimatedBytesRewritten() {
        return fields.number("estimated_bytes_rewritten").orElseThrow(Fields.missing("estimated_bytes_rewritten"));
    }

    /** What would be freed on the leaders' disks. */
    public long getEstimatedBytesFreed() {
        return fields.number("estimated_bytes_freed").orElseThrow(Fields.missing("estimated_bytes_freed"));
    }

    /** What would go to remote storage. */
    public long getEstimatedBytesUploaded() {
        return fields.number("estimated_bytes_uploaded").orElseThrow(Fields.missing("estimated_bytes_uploaded"));
    }

    /** The extra disk of the largest step. If it is above <code>disk-budget</code>, raise that. */
    public long getEstimatedPeakDisk() {
        return fields.number("estimated_peak_disk").orElseThrow(Fields.missing("estimated_peak_disk"));
    }

    /** How many buckets could not be seen. */
    public long getUnseenBuckets() {
        return fields.number("unseen_buckets").orElseThrow(Fields.missing("unseen_buckets"));
    }

    /** The first 20 of those, each with the reason. */
    public List<String> getUnseen() {
        return fields.texts("unseen");
    }

    /** The share of the bytes, 0 to 1, in rows that the table's TTL has expired. Absent if it is unknown. */
    public Optional<Double> getExpiredShare() {
        return fields.fraction("expired_share");
    }

    /** The folders of former leaders, and the left-over checkpoints, on the servers that are up. An erasure removes them. Absent if one of those servers could not tell. */
    public Optional<Long> getUnusedFolders() {
        return fields.number("unused_folders");
    }

    /** The bytes in those folders. */
    public Optional<Long> getUnusedFolderBytes() {
        return fields.number("unused_folder_bytes");
    }

    /** The partition, with <code>by=partition</code> or <code>by=bucket</code>. */
    public Optional<String> getPartitionName() {
        return fields.text("partition_name");
    }

    /** The bucket's number, with <code>by=bucket</code>. */
    public Optional<Integer> getBucket() {
        return fields.number("bucket").map(Long::intValue);
    }

    /** The leader, with <code>by=bucket</code> or <code>by=server</code>. */
    public Optional<Integer> getServerId() {
        return fields.number("server_id").map(Long::intValue);
    }

    /** The latest write to any of the buckets. Absent if there was none, or a leader did not say. */
    public Optional<Instant> getLastWriteTime() {
        return fields.time("last_write_time");
    }

    /** How many of the buckets are worth a RECLAIM by themselves. <code>min-gain</code> chooses such buckets. */
    public long getWorthwhileBuckets() {
        return fields.number("worthwhile_buckets").orElse(0L);
    }

    /** What a RECLAIM of those would free. */
    public long getWorthwhileBytesFreed() {
        return fields.number("worthwhile_bytes_freed").orElse(0L);
    }

    @Override
    public String toString() {
        return fields.toString();
    }
}
