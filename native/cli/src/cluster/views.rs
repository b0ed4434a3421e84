//! Replies as text for people.

use dredge_core::units::{format_elapsed, format_size};

use super::fields::Fields;
use crate::table::TextTable;
use crate::terminal::escaped;

pub fn servers(reply: Fields) -> String {
    let mut table = TextTable::new(&[
        "SERVER",
        "ADDRESS",
        "STATUS",
        "VERSION",
        ">REVISION",
        "LAYOUT",
        "REASON",
    ]);
    let mut layouts = std::collections::BTreeMap::new();
    for server in reply.list("servers") {
        let name = server
            .number("server_id")
            .map_or("coordinator".to_owned(), |id| format!("tablet-{id}"));
        let cells = [
            "address",
            "server_status",
            "dredge_version",
            "protocol_revision",
            "layout_fingerprint",
        ]
        .map(|name| server.cell(name));
        table.row([name].into_iter().chain(cells).chain([server.text("reason").to_owned()]));
        layouts.insert(server.text("layout_fingerprint"), server.text("layout"));
    }
    layouts.remove("");
    let differ =
        (layouts.len() > 1).then(|| "The layouts differ, so MIGRATE is refused.".to_owned());
    with_notes(
        &table,
        layouts
            .iter()
            .map(|(fingerprint, layout)| format!("Layout {fingerprint}: {layout}"))
            .chain(differ),
    )
}

pub fn tables(reply: Fields) -> String {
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
    for row in reply.list("tables") {
        let percent = |name: &str| {
            let share = row.0[name].as_f64();
            share.map_or("unknown".to_owned(), |share| format!("{:.0}%", share * 100.0))
        };
        let facts = [
            scope(row),
            row.size("bytes"),
            percent("tombstone_share"),
            percent("expired_share"),
            row.cell("tiny_files"),
            row.size("stale_bytes"),
            row.cell("advice"),
            row.cell("compaction_type"),
        ];
        let estimates = ["bytes_rewritten", "bytes_freed", "bytes_uploaded", "peak_disk"]
            .map(|name| row.size(&format!("estimated_{name}")));
        table.row(facts.into_iter().chain(estimates));
        if row.number("unseen_buckets") > Some(0) {
            notes.push(format!(
                "{}: {} of {} buckets were not seen.",
                scope(row),
                row.cell("unseen_buckets"),
                row.cell("buckets")
            ));
            notes.extend(
                row.list("unseen").filter_map(|bucket| Some(format!("  {}", bucket.0.as_str()?))),
            );
        }
    }
    with_notes(&table, notes)
}

pub fn operations(reply: Fields) -> String {
    let mut table =
        TextTable::new(&["ID", "MODE", "STATUS", "SCOPE", ">SUCCEEDED", "SUBMITTED", "BY"]);
    for operation in reply.list("operations") {
        table.row([
            operation.cell("operation_id"),
            operation.cell("compaction_type"),
            status(operation),
            scope(operation),
            format!("{}/{}", operation.cell("succeeded"), operation.cell("total")),
            operation.time("create_time"),
            submitter(operation),
        ]);
    }
    table.to_string()
}

pub fn buckets(reply: Fields) -> String {
    let mut table = TextTable::new(&[
        "TABLE",
        ">BUCKET",
        "STATUS",
        ">SERVER",
        ">BEFORE",
        ">AFTER",
        ">SNAPSHOT",
        "NOTE",
    ]);
    for bucket in reply.list("buckets") {
        let note = match (bucket.object("error"), bucket.text("no_snapshot_reason")) {
            (Some(failure), _) => error(failure),
            (None, "") => phase(bucket, None),
            (None, reason) => format!("No snapshot, because {reason}."),
        };
        table.row([
            scope(bucket),
            bucket.cell("bucket"),
            bucket.cell("bucket_status"),
            bucket.cell("server_id"),
            bucket.size("bytes_before"),
            bucket.size("bytes_after"),
            bucket.cell("snapshot_id"),
            note,
        ]);
    }
    table.to_string()
}

pub fn operation(operation: Fields) -> String {
    let id = operation.text("operation_id");
    let has_ended = operation.number("end_time").is_some();
    let has_successes = operation.number("succeeded") > Some(0);
    let is_migration = !operation.text("target_layout").is_empty();
    let rows = [
        ("status", Some(status(operation))),
        ("buckets", Some(bucket_counts(operation))),
        ("progress", (!has_ended).then(|| pace(operation))),
        (
            "size",
            has_successes.then(|| {
                format!(
                    "{} -> {} in the succeeded buckets",
                    operation.size("bytes_before"),
                    operation.size("bytes_after")
                )
            }),
        ),
        (
            "moved",
            Some(format!(
                "read {}, wrote {}",
                operation.size("bytes_read"),
                operation.size("bytes_written")
            )),
        ),
        ("layout", is_migration.then(|| operation.cell("target_layout"))),
        (
            "stale",
            is_migration
                .then(|| format!("{} files in the ended buckets", operation.cell("stale_files"))),
        ),
        ("options", Some(operation.cell("options"))),
        (
            "submitted",
            Some(format!("{} by {}", operation.time("create_time"), submitter(operation))),
        ),
        if has_ended {
            ("ended", Some(operation.time("end_time")))
        } else {
            ("deadline", Some(operation.time("deadline")))
        },
        (
            "snapshots",
            operation.number("without_snapshot").filter(|count| *count > 0).map(|count| {
                format!("none for {count} of the buckets: dredge cluster buckets {id} says why")
            }),
        ),
        ("error", operation.object("first_error").map(error)),
        ("go on", how_to_go_on(operation)),
    ];
    let rows = rows
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .chain(running(operation).map(|line| ("running", line)));
    let head =
        format!("Operation {id}: {} of {}", operation.text("compaction_type"), scope(operation));
    let lines = [head].into_iter().chain(rows.map(|(name, value)| format!("  {name:<10} {value}")));
    lines.map(|line| escaped(&line)).collect::<Vec<_>>().join("\n")
}

fn bucket_counts(operation: Fields) -> String {
    let counts: Vec<String> = ["succeeded", "failed", "cancelled", "running", "pending"]
        .into_iter()
        .filter(|name| operation.number(name) > Some(0))
        .map(|name| format!("{} {name}", operation.cell(name)))
        .collect();
    let total = operation.cell("total");
    if counts.is_empty() { total } else { format!("{total}: {}", counts.join(", ")) }
}

fn how_to_go_on(operation: Fields) -> Option<String> {
    operation.number("end_time")?;
    let id = operation.text("operation_id");
    let advice = match operation.object("first_error").map(|error| error.text("code")) {
        // A continuation may need the same record.
        Some("DAMAGED_RECORD") => "start a new operation on the same scope".to_owned(),
        _ => format!("dredge cluster compact --continue {id}   (repeat the options that you need)"),
    };
    (operation.number("succeeded") < operation.number("total")).then_some(advice)
}

pub fn status(operation: Fields) -> String {
    match (operation.text("compaction_status"), operation.text("end_reason")) {
        (status @ ("PENDING" | "RUNNING"), _) if operation.flag("pause_requested") => {
            format!("{status} (pausing)")
        }
        (status, "") => status.to_owned(),
        (status, reason) => format!("{status} ({reason})"),
    }
}

/// As in `1.2 GB done, about 3.0 GB left, 48.0 MB/s, ETA 2 min 5 s`.
pub fn pace(operation: Fields) -> String {
    let mut parts = vec![format!("{} done", operation.size("bytes_done"))];
    parts.extend(
        operation
            .number("bytes_remaining")
            .filter(|left| *left > 0)
            .map(|left| format!("about {} left", format_size(left))),
    );
    parts.extend(
        operation.number("bytes_per_second").map(|rate| format!("{}/s", format_size(rate))),
    );
    if let Some((end, now)) =
        operation.number("estimated_end_time").zip(operation.number("observed_time"))
    {
        let is_late = operation.number("deadline").is_some_and(|deadline| deadline < end);
        parts.push(format!(
            "ETA {}{}",
            format_elapsed(end.saturating_sub(now)),
            if is_late { " (after the deadline)" } else { "" }
        ));
    }
    parts.join(", ")
}

/// A line for each running bucket.
pub fn running(operation: Fields) -> impl Iterator<Item = String> {
    operation.list("current_executions").map(move |bucket| {
        let phase = phase(bucket, operation.number("observed_time"));
        format!(
            "{} bucket {} on server {}: {phase}",
            scope(bucket),
            bucket.cell("bucket"),
            bucket.cell("server_id")
        )
    })
}

fn phase(bucket: Fields, now: Option<u64>) -> String {
    let mut text = bucket.text("phase").to_owned();
    if let Some((done, total @ 1..)) = bucket.number("bytes_done").zip(bucket.number("bytes_total"))
    {
        text += &format!(" {:.0}%", (100.0 * done as f64 / total as f64).floor());
    }
    if let Some((now, since)) = now.zip(bucket.number("phase_time")) {
        text += &format!(" for {}", format_elapsed(now.saturating_sub(since)));
    }
    match bucket.text("waiting_reason") {
        "" => text,
        reason => format!("{text} ({reason})"),
    }
}

fn scope(named: Fields) -> String {
    match ["database_name", "table_name", "partition_name"].map(|name| named.text(name)) {
        ["*", ..] => "the cluster".to_owned(),
        [database, "", _] => database.to_owned(),
        [database, table, ""] => format!("{database}.{table}"),
        [database, table, partition] => format!("{database}.{table}/{partition}"),
    }
}

fn submitter(operation: Fields) -> String {
    if operation.flag("automatic") { "(automatic)".to_owned() } else { operation.cell("submitter") }
}

fn error(error: Fields) -> String {
    format!("{}: {}", error.text("code"), error.text("message"))
}

fn with_notes(table: &TextTable, notes: impl IntoIterator<Item = String>) -> String {
    let notes: String = notes.into_iter().map(|note| format!("\n{}", escaped(&note))).collect();
    if notes.is_empty() { table.to_string() } else { format!("{table}\n{notes}") }
}
