//! The rules for starting and steering. Any server applies them, for the request that it got.

use std::fmt;

use dredge_core::time::{Millis, format_time};
use dredge_core::units::format_size;
use dredge_core::{Error, ErrorCode, Result};

use crate::api::{CompactionInfo, MAX_DURATION_MS, OperationId, Request, RequestKey, Stop};
use crate::records::{
    ActiveNode, ActiveOperation, Choice, IdempotencyRecord, Node, Operation, Stored, Tally, Txn,
};

#[derive(Clone, Debug)]
pub struct Submission {
    pub key: RequestKey,
    pub request: Request,
    pub submitter: String,
    /// The name of the one that submits. `None` for a person.
    pub schedule: Option<String>,
}

/// Joining and claiming both create the request's [`IdempotencyRecord`]. The caller reads that
/// record to learn whether the write applied, and which operation it got.
#[derive(Debug, PartialEq)]
pub enum Admission {
    /// The identical operation is active.
    Join(Txn),
    /// Write a plan, then call [`Submission::claim`].
    Vacant(Box<Vacancy>),
    /// An automatic operation is active. Once the write has applied, admit again.
    Preempt(Txn),
    /// It is making way. Admit again soon, or else give this refusal.
    Wait(Error),
}

#[derive(Debug, PartialEq)]
pub struct Vacancy {
    /// As it was while no operation was active.
    active_node: Option<Stored<ActiveNode>>,
    stop_time: Option<Millis>,
}

impl Submission {
    pub fn admit(
        &self,
        active_node: Option<&Stored<ActiveNode>>,
        now: Millis,
    ) -> Result<Admission> {
        let active =
            active_node.map(|stored| stored.value.clone()).transpose()?.and_then(|a| a.active);
        match active.zip(active_node) {
            None => {
                let stop_time = self.stop_time(now)?;
                Ok(Admission::Vacant(Box::new(Vacancy {
                    active_node: active_node.cloned(),
                    stop_time,
                })))
            }
            Some((active, active_node)) if active.is_automatic && self.schedule.is_none() => {
                self.stop_time(now)?;
                match active.stop {
                    None | Some(Stop::Deadline) => {
                        Ok(Admission::Preempt(stop(active_node, &active, Stop::Preempted)))
                    }
                    Some(_) => Ok(Admission::Wait(busy(format!(
                        "The automatic operation {} is making way, and stops at its next step. Try \
                         again in a moment.",
                        active.id
                    )))),
                }
            }
            Some((active, _)) if active.stop_at(now).is_some() => Err(busy(format!(
                "Operation {} is still stopping. Try again when it has ended.",
                active.id
            ))),
            Some((active, active_node)) if active.request == self.request => {
                let txn = self.remember_request(active.id, now);
                Ok(Admission::Join(txn.check(Node::Active, active_node.version)))
            }
            Some((active, _)) => Err(busy(format!(
                "Operation {} is active, and a cluster runs one at a time. {}, or cancel it.",
                active.id,
                if active.is_paused { "It is paused: resume it" } else { "Wait for it to end" }
            ))),
        }
    }

    /// `layout` is what a MIGRATE aims at.
    pub fn claim(
        &self,
        vacancy: &Vacancy,
        id: OperationId,
        choice: &Choice,
        layout: Option<String>,
        now: Millis,
    ) -> Txn {
        let request = self.request.clone();
        let active = ActiveOperation {
            id: id.clone(),
            request: request.clone(),
            create_time: now,
            stop: None,
            stop_time: vacancy.stop_time,
            layout: layout.clone(),
            rate: request.options.rate,
            mark: None,
            is_automatic: self.schedule.is_some(),
            is_paused: false,
            is_abandoning: false,
            unknown: Default::default(),
        };
        let operation = Operation {
            id: id.clone(),
            last_rate: request.options.rate,
            request,
            submitter: self.submitter.clone(),
            is_automatic: self.schedule.is_some(),
            schedule: self.schedule.clone(),
            layout,
            create_time: now,
            total: choice.plan.total(),
            left_out: choice.left_out.clone(),
            tally: Tally::default(),
            results: None,
            strikes: Default::default(),
            table_strikes: Default::default(),
            persisted_time: now,
            token: String::new(),
            end: None,
            unknown: Default::default(),
        };
        let place = match &vacancy.active_node {
            Some(active_node) => active_node.replace(Some(active)),
            None => {
                let active_node = ActiveNode { active: Some(active), ..ActiveNode::default() };
                Txn::default().put(Node::Active, &active_node, None)
            }
        };
        self.remember_request(id.clone(), now)
            .put(Node::Operation(id), &operation, None)
            .then(place)
    }

    fn stop_time(&self, now: Millis) -> Result<Option<Millis>> {
        let time = self.request.options.stop_at.as_ref().map(|moment| moment.seen_from(now));
        match time {
            Some(time) if time <= now || time - now > MAX_DURATION_MS => {
                Err(Error::invalid(format!(
                    "stop-at is {}, which is {}: it is {} now. Give a time within the next 30 \
                 days, or a time of day such as 06:00 UTC.",
                    format_time(time),
                    if time <= now { "in the past" } else { "too far ahead" },
                    format_time(now)
                )))
            }
            _ => Ok(time),
        }
    }

    fn remember_request(&self, operation: OperationId, time: Millis) -> Txn {
        Txn::default().put(
            Node::Idempotency(self.key.clone()),
            &IdempotencyRecord { operation, time },
            None,
        )
    }
}

fn busy(message: String) -> Error {
    Error::new(ErrorCode::OperationActive, message)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steering {
    Cancel,
    Abandon,
    Pause,
    Resume,
    Rate(Option<u64>),
}

/// For the log, after "is".
impl fmt::Display for Steering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancel => f.write_str("cancelled"),
            Self::Abandon => f.write_str("cancelled and abandoned"),
            Self::Pause => f.write_str("paused"),
            Self::Resume => f.write_str("resumed"),
            Self::Rate(None) => f.write_str("freed of its rate"),
            Self::Rate(Some(rate)) => write!(f, "limited to {}/s", format_size(*rate)),
        }
    }
}

/// The write that changes the operation with this `status`. `None` if nothing is left to change.
pub fn steer(
    active_node: Option<&Stored<ActiveNode>>,
    status: &CompactionInfo,
    change: Steering,
) -> Result<Option<Txn>> {
    let id = &status.operation_id;
    let found =
        active_node.and_then(|stored| Some((stored.value.as_ref().ok()?.active.as_ref()?, stored)));
    let is_cancel = matches!(change, Steering::Cancel | Steering::Abandon);
    let can_change = |old: &ActiveOperation| {
        old.id == *id && (is_cancel || old.stop_at(status.observed_time).is_none())
    };
    let Some((old, active_node)) = found.filter(|(old, _)| can_change(old)) else {
        return if is_cancel {
            Ok(None)
        } else {
            Err(Error::invalid(format!(
                "Operation {id} has ended, or is stopping. If it leaves buckets unfinished, \
             start another with the option 'continue={id}'."
            )))
        };
    };
    let mut new = old.clone();
    match change {
        Steering::Cancel | Steering::Abandon => {
            // After the deadline, a cancel still spares the wait for the last snapshots.
            new.stop = new.stop.filter(|stop| *stop != Stop::Deadline).or(Some(Stop::Requested));
            new.is_abandoning |= change == Steering::Abandon;
        }
        Steering::Pause => new.is_paused = true,
        Steering::Resume => new.is_paused = false,
        Steering::Rate(rate) => new.rate = rate,
    }
    Ok((new != *old)
        .then(|| active_node.replace(Some(ActiveOperation { mark: Some(status.mark), ..new }))))
}

pub(super) fn stop(
    active_node: &Stored<ActiveNode>,
    active: &ActiveOperation,
    reason: Stop,
) -> Txn {
    active_node.replace(Some(ActiveOperation { stop: Some(reason), ..active.clone() }))
}
