package dev.dredge.flink;

import static java.util.stream.Collectors.joining;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.ServerInfo;
import dev.dredge.TableInspection;
import java.time.Duration;
import java.util.List;
import org.apache.flink.types.Row;

/** The procedures' result columns. Users rely on their order: add new ones only at the end. */
final class Rows {
    static final String OPERATION =
            "ROW<operation_id STRING, compaction_type STRING, compaction_status STRING,"
                    + " database_name STRING, table_name STRING, partition_name STRING,"
                    + " create_time TIMESTAMP_LTZ(3), total BIGINT, pending BIGINT,"
                    + " `running` BIGINT, succeeded BIGINT, failed BIGINT, cancelled BIGINT,"
                    + " last_progress_time TIMESTAMP_LTZ(3), observed_time TIMESTAMP_LTZ(3),"
                    + " persisted_time TIMESTAMP_LTZ(3), first_error STRING,"
                    + " current_executions STRING, bytes_before BIGINT, bytes_after BIGINT,"
                    + " bytes_read BIGINT, bytes_written BIGINT, end_time TIMESTAMP_LTZ(3),"
                    + " end_reason STRING, `options` STRING, submitter STRING, efficiency DOUBLE,"
                    + " bytes_done BIGINT, bytes_remaining BIGINT, bytes_per_second BIGINT,"
                    + " estimated_end_time TIMESTAMP_LTZ(3), deadline TIMESTAMP_LTZ(3),"
                    + " pause_requested BOOLEAN, target_layout STRING, stale_files BIGINT,"
                    + " automatic BOOLEAN, without_snapshot BIGINT>";

    static final String BUCKET =
            "ROW<database_name STRING, table_name STRING, partition_name STRING,"
                    + " table_id BIGINT, partition_id BIGINT, bucket INT, bucket_status STRING,"
                    + " server_id INT, phase STRING, waiting_reason STRING,"
                    + " start_time TIMESTAMP_LTZ(3), end_time TIMESTAMP_LTZ(3), bytes_done BIGINT,"
                    + " bytes_total BIGINT, bytes_before BIGINT, bytes_after BIGINT,"
                    + " bytes_read BIGINT, bytes_written BIGINT, files_before BIGINT,"
                    + " files_after BIGINT, files_rewritten BIGINT, tombstones_before BIGINT,"
                    + " tombstones_after BIGINT, snapshot_id BIGINT, log_offset BIGINT,"
                    + " efficiency DOUBLE, `error` STRING, phase_time TIMESTAMP_LTZ(3),"
                    + " covered_log_offset BIGINT, stale_files_before BIGINT,"
                    + " stale_files_after BIGINT, no_snapshot_reason STRING>";

    static final String SERVER =
            "ROW<server_type STRING, server_id INT, address STRING, server_status STRING,"
                    + " reason STRING, dredge_version STRING, layout_fingerprint STRING,"
                    + " layout STRING, protocol_revision INT>";

    static final String TABLE =
            "ROW<database_name STRING, table_name STRING, `buckets` BIGINT, `bytes` BIGINT,"
                    + " files BIGINT, tombstones BIGINT, tombstone_share DOUBLE, tiny_files BIGINT,"
                    + " stale_bytes BIGINT, advice STRING, compaction_type STRING,"
                    + " estimated_bytes_rewritten BIGINT, estimated_bytes_freed BIGINT,"
                    + " estimated_bytes_uploaded BIGINT, estimated_peak_disk BIGINT,"
                    + " unseen_buckets BIGINT, unseen STRING, expired_share DOUBLE>";

    static final String REPORT = "ROW<report STRING>";

    private Rows() {}

    static Row[] operation(CompactionInfo operation) {
        return operations(List.of(operation));
    }

    static Row[] operations(List<CompactionInfo> operations) {
        return operations.stream().map(Rows::row).toArray(Row[]::new);
    }

    static Row[] buckets(List<BucketInfo> buckets) {
        return buckets.stream().map(Rows::row).toArray(Row[]::new);
    }

    static Row[] servers(List<ServerInfo> servers) {
        return servers.stream().map(Rows::row).toArray(Row[]::new);
    }

    static Row[] tables(List<TableInspection> tables) {
        return tables.stream().map(Rows::row).toArray(Row[]::new);
    }

    static Row[] lines(String text) {
        return text.lines().map(line -> Row.of(line)).toArray(Row[]::new);
    }

    private static Row row(ServerInfo server) {
        return Row.of(
                server.getServerType(),
                server.getServerId().orElse(null),
                server.getAddress(),
                server.getStatus(),
                server.getReason().orElse(null),
                server.getDredgeVersion().orElse(null),
                server.getLayoutFingerprint().orElse(null),
                server.getLayout().orElse(null),
                server.getProtocolRevision().orElse(null));
    }

    private static Row row(TableInspection table) {
        return Row.of(
                table.getDatabaseName(),
                table.getTableName(),
                table.getBuckets(),
                table.getBytes(),
                table.getFiles(),
                table.getTombstones(),
                table.getTombstoneShare(),
                table.getTinyFiles(),
                table.getStaleBytes(),
                table.getAdvice().map(Enum::name).orElse(null),
                table.getMode().map(Enum::name).orElse(null),
                table.getEstimatedBytesRewritten(),
                table.getEstimatedBytesFreed(),
                table.getEstimatedBytesUploaded(),
                table.getEstimatedPeakDisk(),
                table.getUnseenBuckets(),
                String.join(" ", table.getUnseen()),
                table.getExpiredShare().orElse(null));
    }

    private static Row row(CompactionInfo operation) {
        return Row.of(
                operation.getOperationId(),
                operation.getMode().name(),
                operation.getStatus().name(),
                operation.getDatabaseName(),
                operation.getTableName().orElse(null),
                operation.getPartitionName().orElse(null),
                operation.getCreateTime(),
                operation.getTotal(),
                operation.getPending(),
                operation.getRunning(),
                operation.getSucceeded(),
                operation.getFailed(),
                operation.getCancelled(),
                operation.getLastProgressTime().orElse(null),
                operation.getObservedTime().orElse(null),
                operation.getPersistedTime().orElse(null),
                operation.getFirstError().map(Throwable::getMessage).orElse(null),
                operation.getCurrentExecutions().stream()
                        .map(bucket -> execution(bucket, operation))
                        .collect(joining("; ")),
                operation.getBytesBefore().orElse(null),
                operation.getBytesAfter().orElse(null),
                operation.getBytesRead().orElse(null),
                operation.getBytesWritten().orElse(null),
                operation.getEndTime().orElse(null),
                operation.getEndReason().orElse(null),
                operation.getOptions().orElse(null),
                operation.getSubmitter().orElse(null),
                operation.getEfficiency().orElse(null),
                operation.getBytesDone().orElse(null),
                operation.getBytesRemaining().orElse(null),
                operation.getBytesPerSecond().orElse(null),
                operation.getEstimatedEndTime().orElse(null),
                operation.getDeadline().orElse(null),
                operation.isPauseRequested(),
                operation.getTargetLayout().orElse(null),
                operation.getStaleFiles().orElse(null),
                operation.isAutomatic(),
                operation.getWithoutSnapshot());
    }

    private static Row row(BucketInfo bucket) {
        return Row.of(
                bucket.getDatabaseName(),
                bucket.getTableName(),
                bucket.getPartitionName().orElse(null),
                bucket.getTableId(),
                bucket.getPartitionId().orElse(null),
                bucket.getBucket(),
                bucket.getStatus().name(),
                bucket.getServerId().orElse(null),
                bucket.getPhase().orElse(null),
                bucket.getWaitingReason().orElse(null),
                bucket.getStartTime().orElse(null),
                bucket.getEndTime().orElse(null),
                bucket.getBytesDone().orElse(null),
                bucket.getBytesTotal().orElse(null),
                bucket.getBytesBefore().orElse(null),
                bucket.getBytesAfter().orElse(null),
                bucket.getBytesRead().orElse(null),
                bucket.getBytesWritten().orElse(null),
                bucket.getFilesBefore().orElse(null),
                bucket.getFilesAfter().orElse(null),
                bucket.getFilesRewritten().orElse(null),
                bucket.getTombstonesBefore().orElse(null),
                bucket.getTombstonesAfter().orElse(null),
                bucket.getSnapshotId().orElse(null),
                bucket.getLogOffset().orElse(null),
                bucket.getEfficiency().orElse(null),
                bucket.getError().map(Throwable::getMessage).orElse(null),
                bucket.getPhaseTime().orElse(null),
                bucket.getCoveredLogOffset().orElse(null),
                bucket.getStaleFilesBefore().orElse(null),
                bucket.getStaleFilesAfter().orElse(null),
                bucket.getNoSnapshotReason().orElse(null));
    }

    /** For example "shop.orders/eu bucket 3 on server 1: COMPACTING 40% for 12 s". */
    private static String execution(BucketInfo bucket, CompactionInfo operation) {
        StringBuilder text =
                new StringBuilder(bucket.getDatabaseName() + "." + bucket.getTableName());
        bucket.getPartitionName().ifPresent(name -> text.append('/').append(name));
        text.append(" bucket ").append(bucket.getBucket());
        bucket.getServerId().ifPresent(id -> text.append(" on server ").append(id));
        text.append(": ").append(bucket.getPhase().orElse(bucket.getStatus().name()));
        long total = bucket.getBytesTotal().orElse(0L);
        if (total > 0) {
            text.append(' ').append(100 * bucket.getBytesDone().orElse(0L) / total).append('%');
        }
        bucket.getPhaseTime()
                .flatMap(
                        since ->
                                operation
                                        .getObservedTime()
                                        .map(now -> Duration.between(since, now)))
                .ifPresent(
                        spent ->
                                text.append(" for ")
                                        .append(Math.max(spent.toSeconds(), 0))
                                        .append(" s"));
        bucket.getWaitingReason().ifPresent(reason -> text.append(" (").append(reason).append(')'));
        return text.toString();
    }
}
