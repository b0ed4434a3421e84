//! The status page: the servers, the active operation, the schedules and the recent failures.

use dredge_core::quoted;

use crate::api::{CompactionInfo, OverviewRow, ScheduleInfo, ServerInfo};

const MAX_FAILURES: usize = 5;

/// `operations` has the newest first.
pub fn overview(
    servers: Vec<ServerInfo>,
    operations: &[CompactionInfo],
    schedules: Vec<ScheduleInfo>,
) -> Vec<OverviewRow> {
    let (active, ended): (Vec<_>, Vec<_>) = operations.iter().partition(|it| it.end_time.is_none());
    let failed = ended.into_iter().filter(|it| it.failed > 0).take(MAX_FAILURES);
    (servers.into_iter().map(server))
        .chain(active.into_iter().map(|it| operation("OPERATION", it)))
        .chain(schedules.into_iter().map(|it| schedule(it, operations)))
        .chain(failed.map(|it| operation("FAILURE", it)))
        .collect()
}

fn server(server: ServerInfo) -> OverviewRow {
    OverviewRow {
        kind: "SERVER",
        name: server.server_id.map_or("coordinator".to_owned(), |id| format!("tablet-{id}")),
        status: server.server_status.to_string(),
        detail: server.reason,
        ..OverviewRow::default()
    }
}

fn operation(kind: &'static str, operation: &CompactionInfo) -> OverviewRow {
    let source = match &operation.schedule_name {
        Some(name) => format!("the schedule {}", quoted(name)),
        None => quoted(&operation.submitter),
    };
    OverviewRow {
        kind,
        name: operation.operation_id.to_string(),
        status: operation.compaction_status.to_string(),
        detail: Some(format!("{} by {source}: {}", operation.compaction_type, operation.summary())),
        last_result_time: operation.end_time,
        bytes_freed: Some(operation.bytes_freed()),
        estimated_end_time: operation.estimated_end_time,
        ..OverviewRow::default()
    }
}

fn schedule(schedule: ScheduleInfo, operations: &[CompactionInfo]) -> OverviewRow {
    let own = operations.iter().find(|it| Some(&it.operation_id) == schedule.operation_id.as_ref());
    let running = own.filter(|operation| operation.end_time.is_none());
    let set_aside = schedule.set_aside.join(" ");
    let notes = [
        schedule.failing.then(|| "It has stopped succeeding.".to_owned()),
        schedule.waiting_reason,
        running.map(|operation| format!("Its operation is {}.", operation.operation_id)),
        (schedule.set_aside_buckets > 0)
            .then(|| format!("Set aside ({}): {set_aside}", schedule.set_aside_buckets)),
    ];
    let detail = notes.into_iter().flatten().collect::<Vec<_>>().join(" ");
    OverviewRow {
        kind: "SCHEDULE",
        name: schedule.name,
        status: schedule.schedule_status.to_string(),
        detail: Some(detail).filter(|detail| !detail.is_empty()),
        last_result: schedule.last_result,
        last_result_time: schedule.last_result_time,
        bytes_freed: Some(schedule.bytes_freed),
        next_start_time: schedule.next_start_time,
        estimated_end_time: running.and_then(|operation| operation.estimated_end_time),
    }
}
