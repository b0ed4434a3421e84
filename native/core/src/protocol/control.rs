//! The rules for starting and steering. Any server applies them, for the request that it got.

use std::fmt;

use super::status::OperationStatus;
use super::{
    Active, Control, Millis, Node, Operation, OperationId, Receipt, Stop, Stored, Tally, Txn,
};
use crate::request::{MAX_DURATION_MS, Request, RequestKey};
use crate::time::format_time;
use crate::units::format_size;
use crate::{Error, ErrorCode, Result};

#[derive(Clone, Debug)]
pub struct Submission {
    pub key: RequestKey,
    pub request: Request,
    pub submitter: String,
    pub is_automatic: bool,
}

/// Joining and claiming both create the request's receipt. Whether that applied, and to which
/// operation, is learnt by reading the receipt.
#[derive(Debug, PartialEq)]
pub enum Admission {
    /// The identical operation is active.
    Join(Txn),
    /// Write a plan, then [`Submission::claim`] the place.
    Vacant(Box<Vacancy>),
    /// An automatic operation is active. Once the write has applied, admit again.
    Preempt(Txn),
}

#[derive(Debug, PartialEq)]
pub struct Vacancy {
    /// As it was while no operation was active.
    active: Option<Stored<Active>>,
    stop_time: Option<Millis>,
}

impl Submission {
    pub fn admit(&self, active: Option<&Stored<Active>>, now: Millis) -> Result<Admission> {
        let control =
            active.map(|stored| stored.value.clone()).transpose()?.and_then(|a| a.control);
        match control.zip(active) {
            None => {
                let stop_time = self.stop_time(now)?;
                Ok(Admission::Vacant(Box::new(Vacancy { active: active.cloned(), stop_time })))
            }
            Some((control, active)) if control.is_automatic && !self.is_automatic => {
                self.stop_time(now)?;
                match control.stop {
                    None | Some(Stop::Deadline) => {
                        Ok(Admission::Preempt(stop(active, &control, Stop::Preempted)))
                    }
                    Some(_) => Err(busy(format!(
                        "The automatic operation {} is making way, and stops at its next step. Try \
                         again in a moment.",
                        control.id
                    ))),
                }
            }
            Some((control, _)) if control.stop_at(now).is_some() => Err(busy(format!(
                "Operation {} is still stopping. Try again when it has ended.",
                control.id
            ))),
            Some((control, active)) if control.request == self.request => {
                let receipt = self.receipt(control.id, now);
                Ok(Admission::Join(receipt.check(Node::Active, active.version)))
            }
            Some((control, _)) => Err(busy(format!(
                "Operation {} is active, and a cluster runs one at a time. Wait for it to end, or \
                 cancel it.",
                control.id
            ))),
        }
    }

    /// `layout` is what a MIGRATE aims at.
    pub fn claim(
        &self,
        vacancy: &Vacancy,
        id: OperationId,
        total: u32,
        layout: Option<String>,
        now: Millis,
    ) -> Txn {
        let request = self.request.clone();
        let control = Control {
            id: id.clone(),
            request: request.clone(),
            create_time: now,
            stop: None,
            stop_time: vacancy.stop_time,
            layout: layout.clone(),
            rate: request.options.rate,
            mark: None,
            is_automatic: self.is_automatic,
            is_paused: false,
            is_abandoning: false,
            unknown: Default::default(),
        };
        let operation = Operation {
            id: id.clone(),
            last_rate: request.options.rate,
            request,
            submitter: self.submitter.clone(),
            is_automatic: self.is_automatic,
            layout,
            create_time: now,
            total,
            tally: Tally::default(),
            results: None,
            strikes: Default::default(),
            table_strikes: Default::default(),
            persisted_time: now,
            token: String::new(),
            end: None,
            unknown: Default::default(),
        };
        let place = match &vacancy.active {
            Some(active) => active.replace(Some(control)),
            None => {
                let active = Active { control: Some(control), ..Active::default() };
                Txn::default().put(Node::Active, &active, None)
            }
        };
        self.receipt(id.clone(), now).put(Node::Operation(id), &operation, None).then(place)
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

    fn receipt(&self, operation: OperationId, time: Millis) -> Txn {
        Txn::default().put(Node::Receipt(self.key.clone()), &Receipt { operation, time }, None)
    }
}

fn busy(message: String) -> Error {
    Error::new(ErrorCode::OperationActive, message)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Cancel,
    Abandon,
    Pause,
    Resume,
    Rate(Option<u64>),
}

/// For the log, after "is".
impl fmt::Display for Change {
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
    active: Option<&Stored<Active>>,
    status: &OperationStatus,
    change: Change,
) -> Result<Option<Txn>> {
    let id = &status.operation_id;
    let found =
        active.and_then(|stored| Some((stored.value.as_ref().ok()?.control.as_ref()?, stored)));
    let is_cancel = matches!(change, Change::Cancel | Change::Abandon);
    let can_change =
        |old: &Control| old.id == *id && (is_cancel || old.stop_at(status.observed_time).is_none());
    let Some((old, active)) = found.filter(|(old, _)| can_change(old)) else {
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
        Change::Cancel | Change::Abandon => {
            // After the deadline, a cancel still spares the wait for the last snapshots.
            new.stop = new.stop.filter(|stop| *stop != Stop::Deadline).or(Some(Stop::Requested));
            new.is_abandoning |= change == Change::Abandon;
        }
        Change::Pause => new.is_paused = true,
        Change::Resume => new.is_paused = false,
        Change::Rate(rate) => new.rate = rate,
    }
    Ok((new != *old).then(|| active.replace(Some(Control { mark: Some(status.mark), ..new }))))
}

pub(super) fn stop(active: &Stored<Active>, control: &Control, reason: Stop) -> Txn {
    active.replace(Some(Control { stop: Some(reason), ..control.clone() }))
}
