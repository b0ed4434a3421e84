//! Which schedule goes next, and the writes that move it on.

use dredge_core::time::Millis;
use dredge_core::{Error, Mode, Result};

use super::built_in::adopt;
use super::calendar::courtesy_end;
use crate::api::{OperationId, Revision, ScheduleStatus};
use crate::records::{
    ActiveOperation, AutoState, Backlog, Definition, LastResult, Node, Plan, Schedule, ScheduleId,
    Txn, ZkState,
};
use crate::rules::servers::LiveServers;

/// After this long, a schedule's operation gives way to another schedule that is due.
const TURN_MS: u64 = 15 * 60_000;
const FIRST_RETRY_MS: u64 = 1000;
const MAX_RETRY_MS: u64 = 600_000;

pub enum Task {
    Commit(Txn),
    /// Read [`Node::Auto`], and call [`Turn::install`].
    Install(Box<Turn>),
    /// Its operation has ended. Read the results and the backlog, and call [`Turn::settle`].
    Settle(Box<Turn>),
    /// It is due, and no operation is active. Go on with a [`super::Round`].
    Start(Box<Turn>),
}

/// A schedule as it was read. If it has changed since, no write of this turn applies.
pub struct Turn {
    pub schedule: Schedule,
    id: ScheduleId,
    version: Option<i32>,
    checks: Txn,
    pub(super) time: Millis,
}

/// Write the files into the remote folder of `id`, then commit.
pub struct Change {
    pub id: OperationId,
    pub backlog: Option<Backlog>,
    pub plan: Option<Plan>,
    pub txn: Txn,
    /// The schedule as it then is.
    pub schedule: Schedule,
}

/// `fence` fails once another coordinator has taken over.
pub fn next_task(
    zk: &ZkState,
    built_in: Option<&Definition>,
    fence: Txn,
    now: Millis,
) -> Option<Task> {
    zk.check_understood().ok()?;
    if let Some(task) = follow_settings(zk, built_in, &fence, now) {
        return Some(task);
    }
    let turn = |(id, schedule, version): (&ScheduleId, &Schedule, i32), checks| {
        let (id, schedule, version) = (id.clone(), schedule.clone(), Some(version));
        Box::new(Turn { schedule, id, version, checks, time: now })
    };
    let active = zk.active().map(|(active, _)| &active.id);
    let needs_settling = |(_, Schedule { state, .. }, _): &(_, &Schedule, _)| {
        let is_active = state.operation.as_ref().map(|(id, _)| id) == active;
        state.is_unsettled && !is_active && state.hold.as_ref().is_none_or(|hold| hold.0 <= now)
    };
    if let Some(found) = zk.readable_schedules().find(needs_settling) {
        // Our copy of the active node may be older than that of the schedule.
        let active_node = zk.active_node.as_ref()?;
        return Some(Task::Settle(turn(found, fence.check(Node::Active, active_node.version))));
    }
    let due = zk.readable_schedules().filter(|(_, schedule, _)| {
        schedule.status() == ScheduleStatus::Waiting && schedule.next_start(now) == Some(now)
    });
    let longest_waiting =
        due.min_by_key(|(_, it, _)| it.state.last_result.as_ref().map(|it| it.time));
    let found = longest_waiting.filter(|_| now >= courtesy_end(zk))?;
    match active {
        None => Some(Task::Start(turn(found, fence))),
        Some(_) => end_of_turn(zk, now).map(|txn| Task::Commit(fence.then(txn))),
    }
}

/// Brings the deadline of another schedule's operation forward, so that it saves its work.
fn end_of_turn(zk: &ZkState, now: Millis) -> Option<Txn> {
    let (active, _) = zk.active()?;
    let has_had_its_turn = active.is_automatic && now >= active.create_time + TURN_MS;
    let stopping = ActiveOperation { stop_time: Some(now), ..active.clone() };
    let active_node = zk.active_node.as_ref()?;
    (has_had_its_turn && active.allows_steps(now)).then(|| active_node.replace(Some(stopping)))
}

fn follow_settings(
    zk: &ZkState,
    built_in: Option<&Definition>,
    fence: &Txn,
    now: Millis,
) -> Option<Task> {
    let stored = zk.schedules.get(&ScheduleId::BuiltIn);
    if stored.is_some_and(|stored| stored.newer().is_some()) {
        return None;
    }
    let node = Node::Schedule(ScheduleId::BuiltIn);
    let version = stored.map(|stored| stored.version);
    let Some(definition) = built_in.cloned() else {
        return Some(Task::Commit(fence.clone().delete(node, version?)));
    };
    match stored.map(|stored| &stored.value) {
        Some(Ok(old)) if old.definition == definition => None,
        Some(Ok(old)) => {
            let mut changed = Schedule { definition, ..old.clone() };
            // The rest of its round was chosen by the earlier settings.
            changed.state.retry_time = None;
            Some(Task::Commit(fence.clone().put(node, &changed, version)))
        }
        _ => Some(Task::Install(Box::new(Turn {
            schedule: adopt(definition, AutoState::default(), now).0,
            id: ScheduleId::BuiltIn,
            version,
            checks: fence.clone(),
            time: now,
        }))),
    }
}

impl Turn {
    pub fn install(&self, older: AutoState, id: OperationId) -> Change {
        let (schedule, backlog) = adopt(self.schedule.definition.clone(), older, self.time);
        self.change(schedule, backlog, id)
    }

    /// Fails unless the servers can carry out its operations. Gives what a MIGRATE aims at.
    pub fn check_servers(&self, servers: &LiveServers) -> Result<Option<String>> {
        if !servers.all_understand(Revision::AUTOMATIC_OPERATIONS) {
            return Err(Error::unavailable(
                "Dredge is not ready on every TabletServer, or none is up. \
                 list_compaction_servers, or 'dredge cluster servers', says why.",
            ));
        }
        let Definition { request, auto } = &self.schedule.definition;
        if auto.is_none() {
            servers.require("A schedule", Revision::SELECTORS, None)?;
        }
        if request.mode == Mode::Migrate { servers.common_layout() } else { Ok(None) }
    }

    /// Puts the schedule off, for longer each time. Its round is not used up.
    pub fn fail(&self, error: &Error, now: Millis) -> Txn {
        let mut schedule = self.schedule.clone();
        schedule.hold_after_failure(&error.message, now);
        let text = format!("It could not go on: {}. {error}", error.code);
        schedule.state.last_result = Some(LastResult { time: now, text });
        self.write(&schedule)
    }

    pub(super) fn change(
        &self,
        mut schedule: Schedule,
        backlog: Backlog,
        id: OperationId,
    ) -> Change {
        let backlog = Some(backlog).filter(|backlog| *backlog != Backlog::default());
        schedule.state.backlog = backlog.as_ref().map(|_| id.clone());
        Change { id, backlog, plan: None, txn: self.write(&schedule), schedule }
    }

    pub(super) fn write(&self, schedule: &Schedule) -> Txn {
        self.checks.clone().put(Node::Schedule(self.id.clone()), schedule, self.version)
    }
}

impl Schedule {
    pub(super) fn hold_after_failure(&mut self, reason: &str, now: Millis) {
        let wait_ms =
            FIRST_RETRY_MS.saturating_mul(2u64.saturating_pow(self.state.failures_in_a_row));
        let wait_ms = wait_ms.min(MAX_RETRY_MS).min(self.every_ms().unwrap_or(u64::MAX));
        self.state.hold = Some((now + wait_ms, reason.to_owned()));
        self.state.failures_in_a_row = self.state.failures_in_a_row.saturating_add(1);
    }

    pub(super) fn note_success(&mut self, now: Millis) {
        self.state.failures_in_a_row = 0;
        self.state.last_success_time = Some(now);
    }
}
