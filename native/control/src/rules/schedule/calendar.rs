//! When a schedule is due.

use dredge_core::time::Millis;
use dredge_core::window::Window;

use crate::api::ScheduleStatus;
use crate::records::{Schedule, ZkState};

const HOUR_MS: u64 = 3_600_000;
const DAY_MS: u64 = 24 * HOUR_MS;
/// After an operation has made way, the person's request has this long to start its own.
const COURTESY_MS: u64 = 20_000;

impl Schedule {
    pub fn status(&self) -> ScheduleStatus {
        match self.due_time() {
            _ if self.state.is_unsettled => ScheduleStatus::Running,
            Some(_) => ScheduleStatus::Waiting,
            None if self.state.set_aside > 0 => ScheduleStatus::Failed,
            None => ScheduleStatus::Done,
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.status(), ScheduleStatus::Done | ScheduleStatus::Failed)
    }

    pub(super) fn every_ms(&self) -> Option<u64> {
        self.definition.request.options.every_ms
    }

    pub(super) fn window(&self) -> Option<&Window> {
        self.definition.request.options.window.as_ref()
    }

    /// `None` once a schedule without `every` has begun its only one.
    pub(super) fn next_round_time(&self) -> Option<Millis> {
        match self.state.round_time {
            None => Some(self.create_time),
            Some(began) => self.every_ms().map(|_| self.period_after(began, began)),
        }
    }

    /// One period after some work, which began inside the window. Whole days are counted in
    /// windows, so that a nightly round neither drifts nor loses a night when the clocks change.
    pub(super) fn period_after(&self, began: Millis, ended: Millis) -> Millis {
        match (self.window(), self.every_ms()) {
            (Some(window), None) => window.opens_days_after(began, 1),
            (Some(window), Some(every_ms)) if every_ms.is_multiple_of(DAY_MS) => {
                window.opens_days_after(began, (every_ms / DAY_MS) as i32)
            }
            (_, every_ms) => ended.saturating_add(every_ms.unwrap_or(HOUR_MS)),
        }
    }

    /// When it has work, whether the window is open then or not. `None` after its end.
    pub(super) fn due_time(&self) -> Option<Millis> {
        let work = self.state.retry_time.into_iter().chain(self.next_round_time()).min()?;
        Some(work.max(self.state.hold.as_ref().map_or(0, |(until, _)| *until)))
    }

    pub(super) fn next_start(&self, from: Millis) -> Option<Millis> {
        let time = self.due_time()?.max(from);
        Some(self.window().map_or(time, |window| window.at_or_after(time).start.max(time)))
    }

    /// Whether it keeps failing, or other work has kept it from starting for a whole period.
    pub fn is_failing(&self, now: Millis) -> bool {
        let is_overdue = |due: Millis| now > self.period_after(due, due).max(due + HOUR_MS);
        let last_active = self.state.last_result.as_ref().map_or(0, |last| last.time);
        self.state.set_aside > 0
            || !self.has_ended() && self.state.failures_in_a_row >= 2
            || !self.state.is_unsettled && self.next_start(last_active).is_some_and(is_overdue)
    }
}

/// No schedule starts before this time.
pub(super) fn courtesy_end(zk: &ZkState) -> Millis {
    let times = zk.readable_schedules().filter_map(|(_, it, _)| it.state.preempt_time);
    times.max().map_or(0, |time| time.saturating_add(COURTESY_MS))
}
