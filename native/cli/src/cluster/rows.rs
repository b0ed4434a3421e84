// Generated from native/control/src/api by ./dev generate. Do not edit.

//! Replies as the command reads them. Any column may be absent, and a newer server may send more.

#![allow(dead_code, reason = "the views show only some of the columns")]

use serde_json::Value;

pub type Object = serde_json::Map<String, Value>;

#[derive(Clone, Copy)]
pub struct CompactionInfoRow<'a>(pub &'a Value);

impl<'a> CompactionInfoRow<'a> {
    pub fn operation_id(self) -> Option<&'a str> { self.0["operation_id"].as_str() }
    pub fn compaction_type(self) -> Option<&'a str> { self.0["compaction_type"].as_str() }
    pub fn compaction_status(self) -> Option<&'a str> { self.0["compaction_status"].as_str() }
    pub fn database_name(self) -> Option<&'a str> { self.0["database_name"].as_str() }
    pub fn table_name(self) -> Option<&'a str> { self.0["table_name"].as_str() }
    pub fn partition_name(self) -> Option<&'a str> { self.0["partition_name"].as_str() }
    pub fn create_time(self) -> Option<u64> { self.0["create_time"].as_u64() }
    pub fn total(self) -> Option<u64> { self.0["total"].as_u64() }
    pub fn pending(self) -> Option<u64> { self.0["pending"].as_u64() }
    pub fn running(self) -> Option<u64> { self.0["running"].as_u64() }
    pub fn succeeded(self) -> Option<u64> { self.0["succeeded"].as_u64() }
    pub fn failed(self) -> Option<u64> { self.0["failed"].as_u64() }
    pub fn cancelled(self) -> Option<u64> { self.0["cancelled"].as_u64() }
    pub fn last_progress_time(self) -> Option<u64> { self.0["last_progress_time"].as_u64() }
    pub fn observed_time(self) -> Option<u64> { self.0["observed_time"].as_u64() }
    pub fn persisted_time(self) -> Option<u64> { self.0["persisted_time"].as_u64() }
    pub fn first_error(self) -> Option<&'a Object> { self.0["first_error"].as_object() }
    pub fn current_executions(self) -> Vec<BucketInfoRow<'a>> {
        self.0["current_executions"].as_array().into_iter().flatten().map(BucketInfoRow).collect()
    }
    pub fn bytes_before(self) -> Option<u64> { self.0["bytes_before"].as_u64() }
    pub fn bytes_after(self) -> Option<u64> { self.0["bytes_after"].as_u64() }
    pub fn bytes_read(self) -> Option<u64> { self.0["bytes_read"].as_u64() }
    pub fn bytes_written(self) -> Option<u64> { self.0["bytes_written"].as_u64() }
    pub fn end_time(self) -> Option<u64> { self.0["end_time"].as_u64() }
    pub fn end_reason(self) -> Option<&'a str> { self.0["end_reason"].as_str() }
    pub fn options(self) -> Option<&'a str> { self.0["options"].as_str() }
    pub fn submitter(self) -> Option<&'a str> { self.0["submitter"].as_str() }
    pub fn efficiency(self) -> Option<f64> { self.0["efficiency"].as_f64() }
    pub fn bytes_done(self) -> Option<u64> { self.0["bytes_done"].as_u64() }
    pub fn bytes_remaining(self) -> Option<u64> { self.0["bytes_remaining"].as_u64() }
    pub fn bytes_per_second(self) -> Option<u64> { self.0["bytes_per_second"].as_u64() }
    pub fn estimated_end_time(self) -> Option<u64> { self.0["estimated_end_time"].as_u64() }
    pub fn deadline(self) -> Option<u64> { self.0["deadline"].as_u64() }
    pub fn pause_requested(self) -> bool { self.0["pause_requested"] == true }
    pub fn target_layout(self) -> Option<&'a str> { self.0["target_layout"].as_str() }
    pub fn stale_files(self) -> Option<u64> { self.0["stale_files"].as_u64() }
    pub fn automatic(self) -> bool { self.0["automatic"] == true }
    pub fn without_snapshot(self) -> Option<u64> { self.0["without_snapshot"].as_u64() }
    pub fn erasure(self) -> bool { self.0["erasure"] == true }
    pub fn left_out(self) -> Option<u64> { self.0["left_out"].as_u64() }
    pub fn left_out_reasons(self) -> Option<&'a str> { self.0["left_out_reasons"].as_str() }
    pub fn schedule_name(self) -> Option<&'a str> { self.0["schedule_name"].as_str() }
}

#[derive(Clone, Copy)]
pub struct BucketInfoRow<'a>(pub &'a Value);

impl<'a> BucketInfoRow<'a> {
    pub fn database_name(self) -> Option<&'a str> { self.0["database_name"].as_str() }
    pub fn table_name(self) -> Option<&'a str> { self.0["table_name"].as_str() }
    pub fn partition_name(self) -> Option<&'a str> { self.0["partition_name"].as_str() }
    pub fn table_id(self) -> Option<u64> { self.0["table_id"].as_u64() }
    pub fn partition_id(self) -> Option<u64> { self.0["partition_id"].as_u64() }
    pub fn bucket(self) -> Option<u64> { self.0["bucket"].as_u64() }
    pub fn bucket_status(self) -> Option<&'a str> { self.0["bucket_status"].as_str() }
    pub fn server_id(self) -> Option<u64> { self.0["server_id"].as_u64() }
    pub fn phase(self) -> Option<&'a str> { self.0["phase"].as_str() }
    pub fn waiting_reason(self) -> Option<&'a str> { self.0["waiting_reason"].as_str() }
    pub fn start_time(self) -> Option<u64> { self.0["start_time"].as_u64() }
    pub fn end_time(self) -> Option<u64> { self.0["end_time"].as_u64() }
    pub fn bytes_done(self) -> Option<u64> { self.0["bytes_done"].as_u64() }
    pub fn bytes_total(self) -> Option<u64> { self.0["bytes_total"].as_u64() }
    pub fn bytes_before(self) -> Option<u64> { self.0["bytes_before"].as_u64() }
    pub fn bytes_after(self) -> Option<u64> { self.0["bytes_after"].as_u64() }
    pub fn bytes_read(self) -> Option<u64> { self.0["bytes_read"].as_u64() }
    pub fn bytes_written(self) -> Option<u64> { self.0["bytes_written"].as_u64() }
    pub fn files_before(self) -> Option<u64> { self.0["files_before"].as_u64() }
    pub fn files_after(self) -> Option<u64> { self.0["files_after"].as_u64() }
    pub fn files_rewritten(self) -> Option<u64> { self.0["files_rewritten"].as_u64() }
    pub fn tombstones_before(self) -> Option<u64> { self.0["tombstones_before"].as_u64() }
    pub fn tombstones_after(self) -> Option<u64> { self.0["tombstones_after"].as_u64() }
    pub fn snapshot_id(self) -> Option<u64> { self.0["snapshot_id"].as_u64() }
    pub fn log_offset(self) -> Option<u64> { self.0["log_offset"].as_u64() }
    pub fn efficiency(self) -> Option<f64> { self.0["efficiency"].as_f64() }
    pub fn error(self) -> Option<&'a Object> { self.0["error"].as_object() }
    pub fn phase_time(self) -> Option<u64> { self.0["phase_time"].as_u64() }
    pub fn covered_log_offset(self) -> Option<u64> { self.0["covered_log_offset"].as_u64() }
    pub fn stale_files_before(self) -> Option<u64> { self.0["stale_files_before"].as_u64() }
    pub fn stale_files_after(self) -> Option<u64> { self.0["stale_files_after"].as_u64() }
    pub fn no_snapshot_reason(self) -> Option<&'a str> { self.0["no_snapshot_reason"].as_str() }
}

#[derive(Clone, Copy)]
pub struct ServerInfoRow<'a>(pub &'a Value);

impl<'a> ServerInfoRow<'a> {
    pub fn server_type(self) -> Option<&'a str> { self.0["server_type"].as_str() }
    pub fn server_id(self) -> Option<u64> { self.0["server_id"].as_u64() }
    pub fn address(self) -> Option<&'a str> { self.0["address"].as_str() }
    pub fn server_status(self) -> Option<&'a str> { self.0["server_status"].as_str() }
    pub fn reason(self) -> Option<&'a str> { self.0["reason"].as_str() }
    pub fn dredge_version(self) -> Option<&'a str> { self.0["dredge_version"].as_str() }
    pub fn layout_fingerprint(self) -> Option<&'a str> { self.0["layout_fingerprint"].as_str() }
    pub fn layout(self) -> Option<&'a str> { self.0["layout"].as_str() }
    pub fn protocol_revision(self) -> Option<u64> { self.0["protocol_revision"].as_u64() }
}

#[derive(Clone, Copy)]
pub struct TableInspectionRow<'a>(pub &'a Value);

impl<'a> TableInspectionRow<'a> {
    pub fn database_name(self) -> Option<&'a str> { self.0["database_name"].as_str() }
    pub fn table_name(self) -> Option<&'a str> { self.0["table_name"].as_str() }
    pub fn buckets(self) -> Option<u64> { self.0["buckets"].as_u64() }
    pub fn bytes(self) -> Option<u64> { self.0["bytes"].as_u64() }
    pub fn files(self) -> Option<u64> { self.0["files"].as_u64() }
    pub fn tombstones(self) -> Option<u64> { self.0["tombstones"].as_u64() }
    pub fn tombstone_share(self) -> Option<f64> { self.0["tombstone_share"].as_f64() }
    pub fn tiny_files(self) -> Option<u64> { self.0["tiny_files"].as_u64() }
    pub fn stale_bytes(self) -> Option<u64> { self.0["stale_bytes"].as_u64() }
    pub fn advice(self) -> Option<&'a str> { self.0["advice"].as_str() }
    pub fn compaction_type(self) -> Option<&'a str> { self.0["compaction_type"].as_str() }
    pub fn estimated_bytes_rewritten(self) -> Option<u64> {
        self.0["estimated_bytes_rewritten"].as_u64()
    }
    pub fn estimated_bytes_freed(self) -> Option<u64> { self.0["estimated_bytes_freed"].as_u64() }
    pub fn estimated_bytes_uploaded(self) -> Option<u64> {
        self.0["estimated_bytes_uploaded"].as_u64()
    }
    pub fn estimated_peak_disk(self) -> Option<u64> { self.0["estimated_peak_disk"].as_u64() }
    pub fn unseen_buckets(self) -> Option<u64> { self.0["unseen_buckets"].as_u64() }
    pub fn unseen(self) -> Vec<&'a str> {
        self.0["unseen"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }
    pub fn expired_share(self) -> Option<f64> { self.0["expired_share"].as_f64() }
    pub fn unused_folders(self) -> Option<u64> { self.0["unused_folders"].as_u64() }
    pub fn unused_folder_bytes(self) -> Option<u64> { self.0["unused_folder_bytes"].as_u64() }
    pub fn partition_name(self) -> Option<&'a str> { self.0["partition_name"].as_str() }
    pub fn bucket(self) -> Option<u64> { self.0["bucket"].as_u64() }
    pub fn server_id(self) -> Option<u64> { self.0["server_id"].as_u64() }
    pub fn last_write_time(self) -> Option<u64> { self.0["last_write_time"].as_u64() }
    pub fn worthwhile_buckets(self) -> Option<u64> { self.0["worthwhile_buckets"].as_u64() }
    pub fn worthwhile_bytes_freed(self) -> Option<u64> {
        self.0["worthwhile_bytes_freed"].as_u64()
    }
}

#[derive(Clone, Copy)]
pub struct ScheduleInfoRow<'a>(pub &'a Value);

impl<'a> ScheduleInfoRow<'a> {
    pub fn name(self) -> Option<&'a str> { self.0["name"].as_str() }
    pub fn schedule_status(self) -> Option<&'a str> { self.0["schedule_status"].as_str() }
    pub fn compaction_type(self) -> Option<&'a str> { self.0["compaction_type"].as_str() }
    pub fn database_name(self) -> Option<&'a str> { self.0["database_name"].as_str() }
    pub fn table_name(self) -> Option<&'a str> { self.0["table_name"].as_str() }
    pub fn partition_name(self) -> Option<&'a str> { self.0["partition_name"].as_str() }
    pub fn options(self) -> Option<&'a str> { self.0["options"].as_str() }
    pub fn creator(self) -> Option<&'a str> { self.0["creator"].as_str() }
    pub fn create_time(self) -> Option<u64> { self.0["create_time"].as_u64() }
    pub fn waiting_reason(self) -> Option<&'a str> { self.0["waiting_reason"].as_str() }
    pub fn next_start_time(self) -> Option<u64> { self.0["next_start_time"].as_u64() }
    pub fn rounds(self) -> Option<u64> { self.0["rounds"].as_u64() }
    pub fn operation_id(self) -> Option<&'a str> { self.0["operation_id"].as_str() }
    pub fn last_result(self) -> Option<&'a str> { self.0["last_result"].as_str() }
    pub fn last_result_time(self) -> Option<u64> { self.0["last_result_time"].as_u64() }
    pub fn last_success_time(self) -> Option<u64> { self.0["last_success_time"].as_u64() }
    pub fn bytes_freed(self) -> Option<u64> { self.0["bytes_freed"].as_u64() }
    pub fn remaining_buckets(self) -> Option<u64> { self.0["remaining_buckets"].as_u64() }
    pub fn set_aside_buckets(self) -> Option<u64> { self.0["set_aside_buckets"].as_u64() }
    pub fn set_aside(self) -> Vec<&'a str> {
        self.0["set_aside"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }
    pub fn failing(self) -> bool { self.0["failing"] == true }
}

#[derive(Clone, Copy)]
pub struct OverviewRow<'a>(pub &'a Value);

impl<'a> OverviewRow<'a> {
    pub fn kind(self) -> Option<&'a str> { self.0["kind"].as_str() }
    pub fn name(self) -> Option<&'a str> { self.0["name"].as_str() }
    pub fn status(self) -> Option<&'a str> { self.0["status"].as_str() }
    pub fn detail(self) -> Option<&'a str> { self.0["detail"].as_str() }
    pub fn last_result(self) -> Option<&'a str> { self.0["last_result"].as_str() }
    pub fn last_result_time(self) -> Option<u64> { self.0["last_result_time"].as_u64() }
    pub fn bytes_freed(self) -> Option<u64> { self.0["bytes_freed"].as_u64() }
    pub fn next_start_time(self) -> Option<u64> { self.0["next_start_time"].as_u64() }
    pub fn estimated_end_time(self) -> Option<u64> { self.0["estimated_end_time"].as_u64() }
}
