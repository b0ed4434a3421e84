//! Schedules and the status page, as text for people.

use dredge_core::time::format_time;
use dredge_core::units::format_size;
use serde_json::Value;

use super::rows::{OverviewRow, ScheduleInfoRow};
use super::views::{NO_TABLET_SERVER, cell, items, scope};
use crate::terminal::escaped;

pub fn list(reply: &Value) -> String {
    let all: Vec<String> = items(reply, "schedules").map(one).collect();
    if all.is_empty() { "There is no schedule.".to_owned() } else { all.join("\n\n") }
}

pub fn one(reply: &Value) -> String {
    let schedule = ScheduleInfoRow(reply);
    let [name, mode] = [schedule.name(), schedule.compaction_type()].map(cell);
    let scope = scope(schedule.database_name(), schedule.table_name(), schedule.partition_name());
    let failing = if schedule.failing() { " (it has stopped succeeding)" } else { "" };
    let count = |buckets: Option<u64>| buckets.filter(|count| *count > 0);
    let set_aside = schedule.set_aside().join(" ");
    section(
        &format!("Schedule {name}: {mode} of {scope}"),
        [
            ("status", Some(format!("{}{failing}", cell(schedule.schedule_status())))),
            ("idle", schedule.waiting_reason().map(str::to_owned)),
            ("next start", schedule.next_start_time().map(format_time)),
            ("operation", schedule.operation_id().map(str::to_owned)),
            ("last result", last_result(schedule.last_result_time(), schedule.last_result())),
            ("freed", schedule.bytes_freed().map(format_size)),
            ("remaining", count(schedule.remaining_buckets()).map(|it| format!("{it} buckets"))),
            (
                "set aside",
                count(schedule.set_aside_buckets()).map(|it| format!("{it}: {set_aside}")),
            ),
            ("options", schedule.options().map(str::to_owned)),
            ("added by", schedule.creator().map(str::to_owned)),
        ],
    )
}

pub fn dropped(reply: &Value) -> String {
    let schedule = ScheduleInfoRow(reply);
    let running = schedule.operation_id().filter(|_| schedule.schedule_status() == Some("RUNNING"));
    let cancelled = running.map(|id| format!(" Its operation {id} is cancelled."));
    escaped(&format!(
        "Schedule {} is dropped.{}",
        cell(schedule.name()),
        cancelled.unwrap_or_default()
    ))
}

pub fn overview(reply: &Value) -> String {
    let rows =
        |kind| items(reply, "overview").map(OverviewRow).filter(move |it| it.kind() == Some(kind));
    let server = |row: OverviewRow| {
        let reason = row.detail().map(|reason| format!(". {reason}")).unwrap_or_default();
        (cell(row.name()), Some(format!("{}{reason}", cell(row.status()))))
    };
    let mut sections = vec![section("Servers", rows("SERVER").map(server))];
    if rows("SERVER").all(|row| row.name() == Some("coordinator")) {
        sections.push(NO_TABLET_SERVER.to_owned());
    }
    for (kind, title, without) in [
        ("OPERATION", "Operation", "No operation is active."),
        ("SCHEDULE", "Schedule", "There is no schedule."),
        ("FAILURE", "Recent failure", "None of the kept operations has a failed bucket."),
    ] {
        sections.extend(rows(kind).map(|row| overview_section(title, row)));
        sections.extend(rows(kind).next().is_none().then(|| without.to_owned()));
    }
    sections.join("\n\n")
}

fn overview_section(title: &str, row: OverviewRow) -> String {
    let is_schedule = row.kind() == Some("SCHEDULE");
    section(
        &format!("{title} {}: {}", cell(row.name()), cell(row.status())),
        [
            (if is_schedule { "now" } else { "work" }, row.detail().map(str::to_owned)),
            ("ETA", row.estimated_end_time().map(format_time)),
            ("next start", row.next_start_time().map(format_time)),
            ("last result", last_result(row.last_result_time(), row.last_result())),
            ("ended", row.last_result_time().filter(|_| !is_schedule).map(format_time)),
            ("freed", row.bytes_freed().filter(|_| is_schedule).map(format_size)),
        ],
    )
}

fn last_result(time: Option<u64>, text: Option<&str>) -> Option<String> {
    Some(format!("{}. {}", format_time(time?), text?))
}

/// A line for each value that is there.
fn section(
    title: &str,
    lines: impl IntoIterator<Item = (impl AsRef<str>, Option<String>)>,
) -> String {
    let mut text = escaped(title);
    for (name, value) in lines {
        if let Some(value) = value {
            text += &format!("\n  {:<12} {}", escaped(name.as_ref()), escaped(&value));
        }
    }
    text
}
