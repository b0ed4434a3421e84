//! The report as lines for people.

use dredge_core::quoted;
use dredge_core::time::format_time;
use dredge_core::units::format_size;
use itertools::Itertools;

use crate::api::{BucketReport, BucketStatus, CompactionInfo, Scope, Totals};

pub(super) const NOT_COVERED: [&str; 6] = [
    "The changelog keeps deleted rows until its own retention time (table.log.ttl) has passed, on \
     every replica and in remote storage.",
    "RocksDB's MANIFEST, locally and in snapshots, keeps the first and last key of earlier files \
     until it is written anew.",
    "Dredge's own records keep up to three keys of each bucket that was paused or stopped, until \
     the operation expires.",
    "Lake copies of the table are not touched.",
    "Object versions, trash folders and backups of remote storage can keep files that Fluss has \
     deleted.",
    "Changes at or above a bucket's covered log offset came after its work began.",
];

pub(super) fn head(operation: &CompactionInfo, scope: &Scope) -> Vec<String> {
    vec![
        format!("Operation {}: {} of {scope}", operation.operation_id, operation.compaction_type),
        row("status", operation.compaction_status.to_string()),
        row("submitter", quoted(&operation.submitter)),
        row("options", operation.options.clone()),
        row("submitted", format_time(operation.create_time)),
        row("ended", operation.end_time.map_or("not yet".to_owned(), format_time)),
        row("checked", format_time(operation.observed_time)),
    ]
}

pub(super) fn bucket(BucketReport { status, remains, remote_error }: &BucketReport) -> Vec<String> {
    let table = name(&status.database_name, &status.table_name, &status.partition_name);
    let mut lines =
        vec![String::new(), format!("{table}, bucket {}: {}", status.bucket, status.bucket_status)];
    if let Some(error) = &status.error {
        lines.push(row("error", error.message.replace(char::is_control, " ")));
    }
    if status.bucket_status != BucketStatus::Succeeded {
        return lines;
    }
    let tombstones = status.tombstones_before.zip(status.tombstones_after);
    if let Some((tombstones, bytes)) = tombstones.zip(status.bytes_before.zip(status.bytes_after)) {
        lines.extend(changes(tombstones.into(), bytes.into()));
    }
    if let Some(offset) = status.covered_log_offset {
        lines.push(row("covers", format!("the changelog below offset {offset}")));
    }
    if let Some((id, time)) = status.snapshot_id.zip(status.end_time) {
        lines.push(row("snapshot", format!("{id}, committed by {}", format_time(time))));
    }
    if let Some(reason) = &status.no_snapshot_reason {
        lines.push(row("snapshot", format!("none: {reason}")));
    }
    if let Some(error) = remote_error {
        lines.push(row("old remote files", format!("not checked: {}", quoted(error))));
    }
    if let Some(remains) = remains {
        let old = files(remains.old_remote_files, remains.old_remote_bytes);
        let holders = remains.held_by.iter().map(|held| held.snapshot_id).join(", ");
        let old =
            if holders.is_empty() { old } else { format!("{old}, held by snapshot {holders}") };
        lines.push(row("old remote files", old));
        lines.extend(unreferenced(
            remains.unreferenced_remote_files,
            remains.unreferenced_remote_bytes,
        ));
    }
    lines
}

pub(super) fn tail(totals: &Totals, warnings: &[String]) -> Vec<String> {
    let mut lines = vec![
        String::new(),
        format!("In total: {} of {} buckets succeeded", totals.succeeded, totals.buckets),
    ];
    lines.extend(changes(
        [totals.tombstones_before, totals.tombstones_after],
        [totals.bytes_before, totals.bytes_after],
    ));
    let old = files(totals.old_remote_files, totals.old_remote_bytes);
    lines.push(row(
        "old remote files",
        match totals.unchecked_buckets {
            0 => old,
            unchecked => format!("{old} found, but {unchecked} buckets could not be checked"),
        },
    ));
    lines.extend(unreferenced(totals.unreferenced_remote_files, totals.unreferenced_remote_bytes));
    lines.extend(warnings.iter().cloned());
    lines.extend([String::new(), "Not covered:".to_owned()]);
    lines.extend(NOT_COVERED.map(|gap| format!("- {gap}")));
    lines
}

fn changes(tombstones: [u64; 2], bytes: [u64; 2]) -> [String; 2] {
    [
        row("tombstones", tombstones.iter().join(" -> ")),
        row("local bytes", bytes.map(format_size).join(" -> ")),
    ]
}

fn unreferenced(count: u64, bytes: u64) -> Option<String> {
    let meaning = "being uploaded or deleted, or left by a crash";
    (count > 0).then(|| row("in no snapshot", format!("{}: {meaning}", files(count, bytes))))
}

fn files(count: u64, bytes: u64) -> String {
    if count == 0 { "none".to_owned() } else { format!("{count} ({})", format_size(bytes)) }
}

fn name(database: &str, table: &str, partition: &Option<String>) -> String {
    match partition {
        Some(partition) => format!("{database}.{table}, partition {}", quoted(partition)),
        None => format!("{database}.{table}"),
    }
}

fn row(name: &str, value: String) -> String {
    format!("  {name:<17} {value}")
}
