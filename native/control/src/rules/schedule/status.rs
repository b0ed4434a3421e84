//! What clients are told of a schedule, and why it is idle.

use dredge_core::time::Millis;
use dredge_core::{Error, Mode};

use super::calendar::courtesy_end;
use crate::api::{Revision, ScheduleInfo, ScheduleStatus};
use crate::records::{Schedule, ScheduleId, ZkState};

impl ScheduleInfo {
    /// `zk` has the schedules, the leader node and the active node.
    pub fn new(schedule: &Schedule, zk: &ZkState, now: Millis) -> Self {
        let Schedule { name, definition, creator, create_time, state, .. } = schedule;
        let (database_name, table_name) = definition.request.scope.names();
        let schedule_status = schedule.status();
        let next_start_time = schedule.next_start(now.max(courtesy_end(zk)));
        Self {
            name: name.clone(),
            schedule_status,
            compaction_type: definition.request.mode,
            database_name,
            table_name,
            partition_name: definition.request.scope.partition().map(str::to_owned),
            options: definition.request.options.to_string(),
            creator: creator.name.clone(),
            create_time: *create_time,
            waiting_reason: waiting_reason(schedule, zk, now),
            next_start_time: next_start_time.filter(|_| schedule_status == ScheduleStatus::Waiting),
            rounds: state.rounds,
            operation_id: state.operation.as_ref().map(|(id, _)| id.clone()),
            last_result: state.last_result.as_ref().map(|last| last.text.clone()),
            last_result_time: state.last_result.as_ref().map(|last| last.time),
            last_success_time: state.last_success_time,
            bytes_freed: state.bytes_freed,
            remaining_buckets: state.remaining,
            set_aside_buckets: state.set_aside,
            set_aside: state.set_aside_names.clone(),
            failing: schedule.is_failing(now),
        }
    }

    /// It goes by the name of its node, so that it can be dropped.
    pub fn unreadable(id: &ScheduleId, error: &Error) -> Self {
        Self {
            name: id.to_string(),
            schedule_status: ScheduleStatus::Failed,
            compaction_type: Mode::default(),
            database_name: "*".to_owned(),
            table_name: None,
            partition_name: None,
            options: String::new(),
            creator: String::new(),
            create_time: 0,
            waiting_reason: Some(error.message.clone()),
            next_start_time: None,
            rounds: 0,
            operation_id: None,
            last_result: None,
            last_result_time: None,
            last_success_time: None,
            bytes_freed: 0,
            remaining_buckets: 0,
            set_aside_buckets: 0,
            set_aside: Vec::new(),
            failing: true,
        }
    }
}

fn waiting_reason(schedule: &Schedule, zk: &ZkState, now: Millis) -> Option<String> {
    let state = &schedule.state;
    let leader = zk.leader.as_ref().and_then(|stored| stored.value.as_ref().ok());
    let is_due = schedule.due_time().is_some_and(|time| time <= now);
    let closed = schedule.window().filter(|window| window.at_or_after(now).start > now);
    let reason = match state.hold.as_ref().filter(|(until, _)| *until > now) {
        _ if schedule.has_ended() => return None,
        _ if leader.is_none_or(|leader| leader.revision < Revision::SELECTORS) => {
            "No CoordinatorServer with a Dredge that knows schedules is up."
        }
        Some((_, reason)) => reason,
        None if state.is_unsettled => return None,
        None if let Some(window) = closed => {
            return Some(format!("Its window, {window}, is closed."));
        }
        None if !is_due && state.retry_time.is_some() => "It waits to try failed buckets again.",
        None if !is_due => "Its next round is not due yet.",
        None if zk.active().is_some() => "Another operation is active.",
        None if now < courtesy_end(zk) => "A person's request goes first.",
        None => "It is choosing its buckets, or waits for another schedule to do so.",
    };
    Some(reason.to_owned())
}
