// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge.flink;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.OverviewRow;
import dev.dredge.ScheduleInfo;
import dev.dredge.ServerInfo;
import dev.dredge.TableInspection;
import org.apache.flink.types.Row;

/** The procedures' result columns. */
final class Rows {
    static final String REPORT = "ROW<report STRING, verdict STRING>";

    private Rows() {}

    static final String COMPACTION_INFO =
            "ROW<`operation_id` STRING,"
                    + " `compaction_type` STRING,"
                    + " `compaction_status` STRING,"
                    + " `database_name` STRING,"
                    + " `table_name` STRING,"
                    + " `partition_name` STRING,"
                    + " `create_time` TIMESTAMP_LTZ(3),"
                    + " `total` BIGINT,"
                    + " `pending` BIGINT,"
                    + " `running` BIGINT,"
                    + " `succeeded` BIGINT,"
                    + " `failed` BIGINT,"
                    + " `cancelled` BIGINT,"
                    + " `last_progress_time` TIMESTAMP_LTZ(3),"
                    + " `observed_time` TIMESTAMP_LTZ(3),"
                    + " `persisted_time` TIMESTAMP_LTZ(3),"
                    + " `first_error` STRING,"
                    + " `current_executions` STRING,"
                    + " `bytes_before` BIGINT,"
                    + " `bytes_after` BIGINT,"
                    + " `bytes_read` BIGINT,"
                    + " `bytes_written` BIGINT,"
                    + " `end_time` TIMESTAMP_LTZ(3),"
                    + " `end_reason` STRING,"
                    + " `options` STRING,"
                    + " `submitter` STRING,"
                    + " `efficiency` DOUBLE,"
                    + " `bytes_done` BIGINT,"
                    + " `bytes_remaining` BIGINT,"
                    + " `bytes_per_second` BIGINT,"
                    + " `estimated_end_time` TIMESTAMP_LTZ(3),"
                    + " `deadline` TIMESTAMP_LTZ(3),"
                    + " `pause_requested` BOOLEAN,"
                    + " `target_layout` STRING,"
                    + " `stale_files` BIGINT,"
                    + " `automatic` BOOLEAN,"
                    + " `without_snapshot` BIGINT,"
                    + " `erasure` BOOLEAN,"
                    + " `left_out` BIGINT,"
                    + " `left_out_reasons` STRING,"
                    + " `schedule_name` STRING>";

    static Row of(CompactionInfo row) {
        return Row.of(
                row.getOperationId(),
                row.getMode().name(),
                row.getStatus().name(),
                row.getDatabaseName(),
                row.getTableName().orElse(null),
                row.getPartitionName().orElse(null),
                row.getCreateTime(),
                row.getTotal(),
                row.getPending(),
                row.getRunning(),
                row.getSucceeded(),
                row.getFailed(),
                row.getCancelled(),
                row.getLastProgressTime().orElse(null),
                row.getObservedTime().orElse(null),
                row.getPersistedTime().orElse(null),
                row.getFirstError().map(Throwable::getMessage).orElse(null),
                Cells.currentExecutions(row),
                row.getBytesBefore().orElse(null),
                row.getBytesAfter().orElse(null),
                row.getBytesRead().orElse(null),
                row.getBytesWritten().orElse(null),
                row.getEndTime().orElse(null),
                row.getEndReason().orElse(null),
                row.getOptions().orElse(null),
                row.getSubmitter().orElse(null),
                row.getEfficiency().orElse(null),
                row.getBytesDone().orElse(null),
                row.getBytesRemaining().orElse(null),
                row.getBytesPerSecond().orElse(null),
                row.getEstimatedEndTime().orElse(null),
                row.getDeadline().orElse(null),
                row.isPauseRequested(),
                row.getTargetLayout().orElse(null),
                row.getStaleFiles().orElse(null),
                row.isAutomatic(),
                row.getWithoutSnapshot(),
                row.isErasure(),
                row.getLeftOut(),
                row.getLeftOutReasons().orElse(null),
                row.getScheduleName().orElse(null));
    }

    static final String BUCKET_INFO =
            "ROW<`database_name` STRING,"
                    + " `table_name` STRING,"
                    + " `partition_name` STRING,"
                    + " `table_id` BIGINT,"
                    + " `partition_id` BIGINT,"
                    + " `bucket` INT,"
                    + " `bucket_status` STRING,"
                    + " `server_id` INT,"
                    + " `phase` STRING,"
                    + " `waiting_reason` STRING,"
                    + " `start_time` TIMESTAMP_LTZ(3),"
                    + " `end_time` TIMESTAMP_LTZ(3),"
                    + " `bytes_done` BIGINT,"
                    + " `bytes_total` BIGINT,"
                    + " `bytes_before` BIGINT,"
                    + " `bytes_after` BIGINT,"
                    + " `bytes_read` BIGINT,"
                    + " `bytes_written` BIGINT,"
                    + " `files_before` BIGINT,"
                    + " `files_after` BIGINT,"
                    + " `files_rewritten` BIGINT,"
                    + " `tombstones_before` BIGINT,"
                    + " `tombstones_after` BIGINT,"
                    + " `snapshot_id` BIGINT,"
                    + " `log_offset` BIGINT,"
                    + " `efficiency` DOUBLE,"
                    + " `error` STRING,"
                    + " `phase_time` TIMESTAMP_LTZ(3),"
                    + " `covered_log_offset` BIGINT,"
                    + " `stale_files_before` BIGINT,"
                    + " `stale_files_after` BIGINT,"
                    + " `no_snapshot_reason` STRING>";

    static Row of(BucketInfo row) {
        return Row.of(
                row.getDatabaseName(),
                row.getTableName(),
                row.getPartitionName().orElse(null),
                row.getTableId(),
                row.getPartitionId().orElse(null),
                row.getBucket(),
                row.getStatus().name(),
                row.getServerId().orElse(null),
                row.getPhase().orElse(null),
                row.getWaitingReason().orElse(null),
                row.getStartTime().orElse(null),
                row.getEndTime().orElse(null),
                row.getBytesDone().orElse(null),
                row.getBytesTotal().orElse(null),
                row.getBytesBefore().orElse(null),
                row.getBytesAfter().orElse(null),
                row.getBytesRead().orElse(null),
                row.getBytesWritten().orElse(null),
                row.getFilesBefore().orElse(null),
                row.getFilesAfter().orElse(null),
                row.getFilesRewritten().orElse(null),
                row.getTombstonesBefore().orElse(null),
                row.getTombstonesAfter().orElse(null),
                row.getSnapshotId().orElse(null),
                row.getLogOffset().orElse(null),
                row.getEfficiency().orElse(null),
                row.getError().map(Throwable::getMessage).orElse(null),
                row.getPhaseTime().orElse(null),
                row.getCoveredLogOffset().orElse(null),
                row.getStaleFilesBefore().orElse(null),
                row.getStaleFilesAfter().orElse(null),
                row.getNoSnapshotReason().orElse(null));
    }

    static final String SERVER_INFO =
            "ROW<`server_type` STRING,"
                    + " `server_id` INT,"
                    + " `address` STRING,"
                    + " `server_status` STRING,"
                    + " `reason` STRING,"
                    + " `dredge_version` STRING,"
                    + " `layout_fingerprint` STRING,"
                    + " `layout` STRING,"
                    + " `protocol_revision` INT>";

    static Row of(ServerInfo row) {
        return Row.of(
                row.getServerType(),
                row.getServerId().orElse(null),
                row.getAddress(),
                row.getStatus(),
                row.getReason().orElse(null),
                row.getDredgeVersion().orElse(null),
                row.getLayoutFingerprint().orElse(null),
                row.getLayout().orElse(null),
                row.getProtocolRevision().orElse(null));
    }

    static final String TABLE_INSPECTION =
            "ROW<`database_name` STRING,"
                    + " `table_name` STRING,"
                    + " `buckets` BIGINT,"
                    + " `bytes` BIGINT,"
                    + " `files` BIGINT,"
                    + " `tombstones` BIGINT,"
                    + " `tombstone_share` DOUBLE,"
                    + " `tiny_files` BIGINT,"
                    + " `stale_bytes` BIGINT,"
                    + " `advice` STRING,"
                    + " `compaction_type` STRING,"
                    + " `estimated_bytes_rewritten` BIGINT,"
                    + " `estimated_bytes_freed` BIGINT,"
                    + " `estimated_bytes_uploaded` BIGINT,"
                    + " `estimated_peak_disk` BIGINT,"
                    + " `unseen_buckets` BIGINT,"
                    + " `unseen` STRING,"
                    + " `expired_share` DOUBLE,"
                    + " `unused_folders` BIGINT,"
                    + " `unused_folder_bytes` BIGINT,"
                    + " `partition_name` STRING,"
                    + " `bucket` INT,"
                    + " `server_id` INT,"
                    + " `last_write_time` TIMESTAMP_LTZ(3),"
                    + " `worthwhile_buckets` BIGINT,"
                    + " `worthwhile_bytes_freed` BIGINT>";

    static Row of(TableInspection row) {
        return Row.of(
                row.getDatabaseName(),
                row.getTableName(),
                row.getBuckets(),
                row.getBytes(),
                row.getFiles(),
                row.getTombstones(),
                row.getTombstoneShare(),
                row.getTinyFiles(),
                row.getStaleBytes(),
                row.getAdvice().map(Enum::name).orElse(null),
                row.getMode().map(Enum::name).orElse(null),
                row.getEstimatedBytesRewritten(),
                row.getEstimatedBytesFreed(),
                row.getEstimatedBytesUploaded(),
                row.getEstimatedPeakDisk(),
                row.getUnseenBuckets(),
                String.join(" ", row.getUnseen()),
                row.getExpiredShare().orElse(null),
                row.getUnusedFolders().orElse(null),
                row.getUnusedFolderBytes().orElse(null),
                row.getPartitionName().orElse(null),
                row.getBucket().orElse(null),
                row.getServerId().orElse(null),
                row.getLastWriteTime().orElse(null),
                row.getWorthwhileBuckets(),
                row.getWorthwhileBytesFreed());
    }

    static final String SCHEDULE_INFO =
            "ROW<`name` STRING,"
                    + " `schedule_status` STRING,"
                    + " `compaction_type` STRING,"
                    + " `database_name` STRING,"
                    + " `table_name` STRING,"
                    + " `partition_name` STRING,"
                    + " `options` STRING,"
                    + " `creator` STRING,"
                    + " `create_time` TIMESTAMP_LTZ(3),"
                    + " `waiting_reason` STRING,"
                    + " `next_start_time` TIMESTAMP_LTZ(3),"
                    + " `rounds` BIGINT,"
                    + " `operation_id` STRING,"
                    + " `last_result` STRING,"
                    + " `last_result_time` TIMESTAMP_LTZ(3),"
                    + " `last_success_time` TIMESTAMP_LTZ(3),"
                    + " `bytes_freed` BIGINT,"
                    + " `remaining_buckets` BIGINT,"
                    + " `set_aside_buckets` BIGINT,"
                    + " `set_aside` STRING,"
                    + " `failing` BOOLEAN>";

    static Row of(ScheduleInfo row) {
        return Row.of(
                row.getName(),
                row.getStatus().name(),
                row.getMode().name(),
                row.getDatabaseName(),
                row.getTableName().orElse(null),
                row.getPartitionName().orElse(null),
                row.getOptions(),
                row.getCreator(),
                row.getCreateTime(),
                row.getWaitingReason().orElse(null),
                row.getNextStartTime().orElse(null),
                row.getRounds(),
                row.getOperationId().orElse(null),
                row.getLastResult().orElse(null),
                row.getLastResultTime().orElse(null),
                row.getLastSuccessTime().orElse(null),
                row.getBytesFreed(),
                row.getRemainingBuckets(),
                row.getSetAsideBuckets(),
                String.join(" ", row.getSetAside()),
                row.isFailing());
    }

    static final String OVERVIEW_ROW =
            "ROW<`kind` STRING,"
                    + " `name` STRING,"
                    + " `status` STRING,"
                    + " `detail` STRING,"
                    + " `last_result` STRING,"
                    + " `last_result_time` TIMESTAMP_LTZ(3),"
                    + " `bytes_freed` BIGINT,"
                    + " `next_start_time` TIMESTAMP_LTZ(3),"
                    + " `estimated_end_time` TIMESTAMP_LTZ(3)>";

    static Row of(OverviewRow row) {
        return Row.of(
                row.getKind(),
                row.getName(),
                row.getStatus(),
                row.getDetail().orElse(null),
                row.getLastResult().orElse(null),
                row.getLastResultTime().orElse(null),
                row.getBytesFreed().orElse(null),
                row.getNextStartTime().orElse(null),
                row.getEstimatedEndTime().orElse(null));
    }
}
