//! Replies as text for people.

use std::collections::BTreeMap;

use dredge_core::time::format_time;
use dredge_core::units::{format_elapsed, format_size};
use serde_json::Value;

use super::rows::{BucketInfoRow, CompactionInfoRow, Object, ServerInfoRow, TableInspectionRow};
use crate::table::TextTable;
use crate::terminal::escaped;

pub const NO_TABLET_SERVER: &str = "No TabletServer is up.";

pub fn has_tablet_server(reply: &Value) -> bool {
    items(reply, "servers").map(ServerInfoRow).any(|server| server.server_id().is_some())
}

pub fn servers(reply: &Value) -> String {
    let headings = ["SERVER", "ADDRESS", "STATUS", "VERSION", ">REVISION", "LAYOUT", "REASON"];
    let mut table = TextTable::new(&headings);
    let mut layouts = BTreeMap::new();
    for server in items(reply, "servers").map(ServerInfoRow) {
        table.row([
            server.server_id().map_or("coordinator".to_owned(), |id| format!("tablet-{id}")),
            cell(server.address()),
            cell(server.server_status()),
            cell(server.dredge_version()),
            cell(server.protocol_revision()),
            cell(server.layout_fingerprint()),
            server.reason().unwrap_or("").to_owned(),
        ]);
        layouts.extend(server.layout_fingerprint().zip(server.layout()));
    }
    let note = |(fingerprint, layout)| format!("Layout {fingerprint}: {layout}");
    let mut notes: Vec<String> = layouts.into_iter().map(note).collect();
    if notes.len() > 1 {
        notes.push("The layouts differ, so MIGRATE is refused.".to_owned());
    }
    if !has_tablet_server(reply) {
        notes.push(NO_TABLET_SERVER.to_owned());
    }
    with_notes(&table, &notes)
}

pub fn tables(reply: &Value) -> String {
    let mut table = TextTable::new(&[
        "TABLE",
        ">SIZE",
        ">TOMBSTONES",
        ">EXPIRED",
        ">TINY",
        ">STALE",
        "ADVICE",
        "ESTIMATE",
        ">REWRITES",
        ">FREES",
        ">UPLOADS",
        ">PEAK DISK",
    ]);
    let mut notes = Vec::new();
    for row in items(reply, "tables").map(TableInspectionRow) {
        let name = row_name(row);
        if let (None, Some(count @ 1..)) = (row.advice(), row.worthwhile_buckets()) {
            let freed = size(row.worthwhile_bytes_freed());
            notes.push(format!(
                "{name}: a RECLAIM pays in {count} of its buckets, and frees {freed} there. Choose \
                 them with --min-gain 20%."
            ));
        }
        if let Some(unseen @ 1..) = row.unseen_buckets() {
            let all = cell(row.buckets());
            notes.push(format!("{name}: {unseen} of {all} buckets were not seen."));
            notes.extend(row.unseen().iter().map(|bucket| format!("  {bucket}")));
        }
        if let Some(count @ 1..) = row.unused_folders() {
            let bytes = size(row.unused_folder_bytes());
            notes.push(format!(
                "{name}: the servers hold {bytes} more in unused folders ({count}). compact \
                 --erase removes them."
            ));
        }
        table.row([
            name,
            size(row.bytes()),
            percent(row.tombstone_share()),
            percent(row.expired_share()),
            cell(row.tiny_files()),
            size(row.stale_bytes()),
            cell(row.advice()),
            cell(row.compaction_type()),
            size(row.estimated_bytes_rewritten()),
            size(row.estimated_bytes_freed()),
            size(row.estimated_bytes_uploaded()),
            size(row.estimated_peak_disk()),
        ]);
    }
    notes.extend(reply["left_out_reasons"].as_str().map(|it| format!("Buckets left out: {it}.")));
    with_notes(&table, &notes)
}

fn row_name(row: TableInspectionRow) -> String {
    let server = row.server_id().map_or("no server".to_owned(), |id| format!("server {id}"));
    let table = scope(row.database_name(), row.table_name(), row.partition_name());
    match row.bucket() {
        Some(bucket) => format!("{table} bucket {bucket} on {server}"),
        None if row.database_name() == Some("*") => server,
        None => table,
    }
}

pub fn operations(reply: &Value) -> String {
    let headings = ["ID", "MODE", "STATUS", "SCOPE", ">SUCCEEDED", "SUBMITTED", "BY"];
    let mut table = TextTable::new(&headings);
    for operation in items(reply, "operations").map(CompactionInfoRow) {
        table.row([
            cell(operation.operation_id()),
            cell(operation.compaction_type()),
            status(operation),
            scope_of_operation(operation),
            format!("{}/{}", cell(operation.succeeded()), cell(operation.total())),
            time(operation.create_time()),
            submitter(operation),
        ]);
    }
    table.to_string()
}

pub fn buckets(reply: &Value) -> String {
    let headings =
        ["TABLE", ">BUCKET", "STATUS", ">SERVER", ">BEFORE", ">AFTER", ">SNAPSHOT", "NOTE"];
    let mut table = TextTable::new(&headings);
    for bucket in items(reply, "buckets").map(BucketInfoRow) {
        let note = match (bucket.error(), bucket.no_snapshot_reason()) {
            (Some(failure), _) => error(failure),
            (None, Some(reason)) => format!("No snapshot, because {reason}."),
            (None, None) => phase(bucket, None),
        };
        table.row([
            scope_of_bucket(bucket),
            cell(bucket.bucket()),
            cell(bucket.bucket_status()),
            cell(bucket.server_id()),
            size(bucket.bytes_before()),
            size(bucket.bytes_after()),
            cell(bucket.snapshot_id()),
            note,
        ]);
    }
    table.to_string()
}

pub fn operation(reply: &Value) -> String {
    let operation = CompactionInfoRow(reply);
    let id = cell(operation.operation_id());
    let mode = cell(operation.compaction_type());
    let mut text = escaped(&format!("Operation {id}: {mode} of {}", scope_of_operation(operation)));
    let mut add =
        |name: &str, value: String| text += &format!("\n  {name:<10} {}", escaped(&value));

    add("status", status(operation));
    add("buckets", bucket_counts(operation));
    if let Some(reasons) = operation.left_out_reasons() {
        add("left out", reasons.to_owned());
    }
    if operation.end_time().is_none() {
        add("progress", pace(operation));
    }
    if operation.succeeded() > Some(0) {
        let [before, after] = [operation.bytes_before(), operation.bytes_after()].map(size);
        add("size", format!("{before} -> {after} in the succeeded buckets"));
    }
    let [read, written] = [operation.bytes_read(), operation.bytes_written()].map(size);
    add("moved", format!("read {read}, wrote {written}"));
    if let Some(layout) = operation.target_layout().filter(|layout| !layout.is_empty()) {
        add("layout", layout.to_owned());
        add(
            "stale",
            format!("{} files before, in the ended buckets", cell(operation.stale_files())),
        );
    }
    add("options", cell(operation.options()));
    add("submitted", format!("{} by {}", time(operation.create_time()), submitter(operation)));
    match operation.end_time() {
        Some(end) => add("ended", format_time(end)),
        None => add("deadline", time(operation.deadline())),
    }
    if let Some(count @ 1..) = operation.without_snapshot() {
        let why = format!("dredge cluster buckets {id} says why");
        add("snapshots", format!("none for {count} of the buckets: {why}"));
    }
    if let Some(failure) = operation.first_error() {
        add("error", error(failure));
    }
    // A schedule goes on by itself.
    let is_unfinished = operation.end_time().is_some() && operation.succeeded() < operation.total();
    if is_unfinished && operation.schedule_name().is_none() {
        add("go on", how_to_go_on(operation));
    }
    running(operation).for_each(|line| add("running", line));
    text
}

fn bucket_counts(operation: CompactionInfoRow) -> String {
    let counts = [
        (operation.succeeded(), "succeeded"),
        (operation.failed(), "failed"),
        (operation.cancelled(), "cancelled"),
        (operation.running(), "running"),
        (operation.pending(), "pending"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > Some(0));
    let counts: Vec<String> =
        counts.map(|(count, name)| format!("{} {name}", cell(count))).collect();
    let total = cell(operation.total());
    if counts.is_empty() { total } else { format!("{total}: {}", counts.join(", ")) }
}

fn how_to_go_on(operation: CompactionInfoRow) -> String {
    // A continuation may need the same record.
    if operation.first_error().is_some_and(|error| part(error, "code") == "DAMAGED_RECORD") {
        return "start a new operation on the same scope".to_owned();
    }
    let id = cell(operation.operation_id());
    format!("dredge cluster compact --continue {id}   (repeat the options that you need)")
}

pub fn status(operation: CompactionInfoRow) -> String {
    match (operation.compaction_status().unwrap_or(""), operation.end_reason()) {
        (status @ ("PENDING" | "RUNNING"), _) if operation.pause_requested() => {
            format!("{status} (pausing)")
        }
        (status, None) => status.to_owned(),
        (status, Some(reason)) => format!("{status} ({reason})"),
    }
}

/// As in `1.2 GB done, about 3.0 GB left, 48.0 MB/s, ETA 2 min 5 s`.
pub fn pace(operation: CompactionInfoRow) -> String {
    let mut text = format!("{} done", size(operation.bytes_done()));
    if let Some(left @ 1..) = operation.bytes_remaining() {
        text += &format!(", about {} left", format_size(left));
    }
    if let Some(rate) = operation.bytes_per_second() {
        text += &format!(", {}/s", format_size(rate));
    }
    if let Some((end, now)) = operation.estimated_end_time().zip(operation.observed_time()) {
        text += &format!(", ETA {}", format_elapsed(end.saturating_sub(now)));
        if operation.deadline().is_some_and(|deadline| deadline < end) {
            text += " (after the deadline)";
        }
    }
    text
}

/// A line for each running bucket.
pub fn running(operation: CompactionInfoRow) -> impl Iterator<Item = String> {
    operation.current_executions().into_iter().map(move |bucket| {
        let [number, server] = [bucket.bucket(), bucket.server_id()].map(cell);
        let phase = phase(bucket, operation.observed_time());
        format!("{} bucket {number} on server {server}: {phase}", scope_of_bucket(bucket))
    })
}

fn phase(bucket: BucketInfoRow, now: Option<u64>) -> String {
    let mut text = bucket.phase().unwrap_or("").to_owned();
    if let Some((done, total @ 1..)) = bucket.bytes_done().zip(bucket.bytes_total()) {
        text += &format!(" {:.0}%", (100.0 * done as f64 / total as f64).floor());
    }
    if let Some((now, since)) = now.zip(bucket.phase_time()) {
        text += &format!(" for {}", format_elapsed(now.saturating_sub(since)));
    }
    if let Some(reason) = bucket.waiting_reason() {
        text += &format!(" ({reason})");
    }
    text
}

fn scope_of_operation(operation: CompactionInfoRow) -> String {
    scope(operation.database_name(), operation.table_name(), operation.partition_name())
}

fn scope_of_bucket(bucket: BucketInfoRow) -> String {
    scope(bucket.database_name(), bucket.table_name(), bucket.partition_name())
}

pub fn scope(database: Option<&str>, table: Option<&str>, partition: Option<&str>) -> String {
    let tables = match (database.unwrap_or(""), table) {
        ("*", None) => "the cluster".to_owned(),
        (database, None) => database.to_owned(),
        // A list has its databases in it.
        (_, Some(list)) if list.contains('.') => list.to_owned(),
        (database, Some(table)) => format!("{database}.{table}"),
    };
    tables + &partition.map(|partition| format!("/{partition}")).unwrap_or_default()
}

fn submitter(operation: CompactionInfoRow) -> String {
    match operation.schedule_name() {
        Some(name) => format!("schedule {name} (automatic)"),
        None if operation.automatic() => "(automatic)".to_owned(),
        None => cell(operation.submitter()),
    }
}

fn error(error: &Object) -> String {
    format!("{}: {}", part(error, "code"), part(error, "message"))
}

fn part<'a>(error: &'a Object, name: &str) -> &'a str {
    error.get(name).and_then(Value::as_str).unwrap_or("")
}

fn with_notes(table: &TextTable, notes: &[String]) -> String {
    let notes: String = notes.iter().map(|note| format!("\n{}", escaped(note))).collect();
    if notes.is_empty() { table.to_string() } else { format!("{table}\n{notes}") }
}

/// The rows of a reply that is a list.
pub fn items<'a>(reply: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    reply[name].as_array().into_iter().flatten()
}

pub fn cell(value: Option<impl ToString>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn size(bytes: Option<u64>) -> String {
    cell(bytes.map(format_size))
}

fn time(millis: Option<u64>) -> String {
    cell(millis.map(format_time))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("unknown".to_owned(), |share| format!("{:.0}%", share * 100.0))
}
