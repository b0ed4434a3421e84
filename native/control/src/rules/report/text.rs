//! The report as lines for people.

use dredge_core::quoted;
use dredge_core::time::{Millis, format_time};
use dredge_core::units::format_size;
use itertools::Itertools;

use crate::api::{
    BucketReport, BucketStatus, BucketVerdict, CompactionInfo, OldChangelog, ReportPage, Scope,
    Totals, Verdict,
};

/// Those that an erasure covers come first.
const NOT_COVERED: [&str; 9] = [
    "The changelog keeps deleted rows until Fluss drops their segments, on every replica and in \
     remote storage.",
    "RocksDB's MANIFEST, locally and in snapshots, keeps the first and last key of earlier files.",
    "Lake copies of the table are not touched.",
    "Object versions, unfinished multipart uploads, trash folders and backups can keep files that \
     were deleted.",
    "The disk blocks of unlinked files keep their bytes until they are used again.",
    "Clients, temporary folders, memory and swap can hold what was read or uploaded.",
    "Tables and partitions that were dropped before the operation are not looked at. Nor are \
     servers that left the cluster before Dredge was installed.",
    "ZooKeeper's transaction log can hold up to three keys of each bucket that an older Dredge \
     paused or stopped.",
    "Changes at or above a bucket's covered log offset came after its work began.",
];
const COVERED_BY_ERASURE: usize = 2;

pub(super) fn not_covered(operation: &CompactionInfo) -> &'static [&'static str] {
    &NOT_COVERED[if operation.erasure { COVERED_BY_ERASURE } else { 0 }..]
}

pub(super) fn conclusion(
    operation: &CompactionInfo,
    verdict: Verdict,
    changelog_until: Option<Millis>,
    totals: &Totals,
) -> String {
    const ROW: &str = "a row that was deleted before the operation began";
    match (verdict, changelog_until) {
        (Verdict::Erased, _) => format!("Nothing in the cluster's state or changelog holds {ROW}."),
        (Verdict::StateErased, until) => {
            let until = until.map_or("with no date for its end".to_owned(), |time| {
                format!("until {}", format_time(time))
            });
            format!("No copy of the state holds {ROW}. The changelog does, {until}.")
        }
        _ if !operation.erasure => {
            "The operation did not erase. For a proof, run it with the option 'erase=true'.".into()
        }
        _ if operation.total == 0 => "The operation has no bucket, so it proves nothing.".into(),
        _ => {
            let rest = u64::from(operation.total).saturating_sub(totals.proved_buckets());
            format!("{rest} of {} buckets may still hold {ROW}.", operation.total)
        }
    }
}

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

pub(super) fn bucket(report: &BucketReport, is_erasure: bool) -> Vec<String> {
    let BucketVerdict { verdict, reasons, changelog, unused_folders, .. } = &report.verdict;
    let mut lines = work(report);
    lines.extend(unused_folders.iter().map(|folder| {
        let place = format!("{} on server {}", quoted(&folder.path), folder.server_id);
        row("unused folder", format!("{place} ({})", format_size(folder.bytes)))
    }));
    lines.extend(changelog.iter().map(old_changelog));
    // Otherwise every bucket has the one reason that the conclusion gives.
    if is_erasure {
        lines.push(row("verdict", verdict.to_string()));
        for reason in reasons {
            lines.extend([
                row("because", reason.cause.clone()),
                row("remedy", reason.remedy.clone()),
            ]);
        }
    }
    lines
}

fn old_changelog(
    OldChangelog { server_id, segments, bytes, until, note }: &OldChangelog,
) -> String {
    let place = server_id.map_or("in remote storage".to_owned(), |id| format!("on server {id}"));
    let until = until.map(|time| format!(", until {}", format_time(time))).unwrap_or_default();
    let note = note.as_ref().map(|note| format!(". {note}")).unwrap_or_default();
    row("old segments", format!("{} {place}{until}{note}", files(*segments, *bytes)))
}

fn work(BucketReport { status, remains, remote_error, .. }: &BucketReport) -> Vec<String> {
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

pub(super) fn tail(page: &ReportPage) -> Vec<String> {
    let ReportPage { totals, verdict, conclusion, warnings, not_covered, .. } = page;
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
    let unused = files(totals.unused_folders, totals.unused_folder_bytes);
    lines.push(row(
        "unused folders",
        match totals.partly_seen_buckets {
            0 => unused,
            _ => format!("{unused} found, but some servers were not seen"),
        },
    ));
    lines.extend(warnings.iter().cloned());
    lines.extend([String::new(), format!("Verdict: {verdict}. {conclusion}")]);
    lines.extend([String::new(), "Not covered:".to_owned()]);
    lines.extend(not_covered.iter().map(|gap| format!("- {gap}")));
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
