//! The rules for starting and cancelling. Any server applies them, for the request that it got.

use super::{
    Active, Control, Millis, Node, Operation, OperationId, Receipt, Stop, Stored, Tally, Txn,
};
use crate::request::{Request, RequestKey};
use crate::{Error, ErrorCode, Result};

#[derive(Clone, Debug)]
pub struct Submission {
    pub key: RequestKey,
    pub request: Request,
    pub submitter: String,
}

/// Joining and claiming both create the request's receipt. Whether that applied, and to which
/// operation, is learnt by reading the receipt.
#[derive(Debug, PartialEq)]
pub enum Admission {
    /// The identical operation is active.
    Join(Txn),
    /// Write a plan, then [`Submission::claim`] the place.
    Vacant(Vacancy),
}

/// The version at which no operation was active.
#[derive(Debug, PartialEq)]
pub struct Vacancy(Option<i32>);

impl Submission {
    pub fn admit(&self, active: Option<&Stored<Active>>, now: Millis) -> Result<Admission> {
        let version = active.map(|stored| stored.version);
        let control =
            active.map(|stored| stored.value.clone()).transpose()?.and_then(|a| a.control);
        match control.zip(version) {
            None => Ok(Admission::Vacant(Vacancy(version))),
            Some((control, _)) if control.stop_at(now).is_some() => Err(busy(format!(
                "Operation {} is still stopping. Try again when it has ended.",
                control.id
            ))),
            Some((control, version)) if control.request == self.request => {
                Ok(Admission::Join(self.receipt(control.id, now).check(Node::Active, version)))
            }
            Some((control, _)) => Err(busy(format!(
                "Operation {} is active, and a cluster runs one at a time. Wait for it to end, or \
                 cancel it.",
                control.id
            ))),
        }
    }

    pub fn claim(&self, vacancy: &Vacancy, id: OperationId, total: u32, now: Millis) -> Txn {
        let request = self.request.clone();
        let control =
            Control { id: id.clone(), request: request.clone(), create_time: now, stop: None };
        let operation = Operation {
            id: id.clone(),
            request,
            submitter: self.submitter.clone(),
            create_time: now,
            total,
            tally: Tally::default(),
            results: None,
            strikes: Default::default(),
            persisted_time: now,
            token: String::new(),
            end: None,
        };
        self.receipt(id.clone(), now).put(Node::Operation(id), &operation, None).put(
            Node::Active,
            &Active { control: Some(control) },
            vacancy.0,
        )
    }

    fn receipt(&self, operation: OperationId, time: Millis) -> Txn {
        Txn::default().put(Node::Receipt(self.key.clone()), &Receipt { operation, time }, None)
    }
}

fn busy(message: String) -> Error {
    Error::new(ErrorCode::OperationActive, message)
}

/// The write that asks operation `id` to stop. `None` if it has ended or is stopping already.
pub fn cancel(active: Option<&Stored<Active>>, id: &OperationId) -> Option<Txn> {
    let stored = active?;
    let control = stored.value.as_ref().ok()?.control.as_ref()?;
    (control.id == *id && control.stop.is_none())
        .then(|| stop(Txn::default(), control, stored.version, Stop::Requested))
}

pub(super) fn stop(txn: Txn, control: &Control, version: i32, reason: Stop) -> Txn {
    let control = Control { stop: Some(reason), ..control.clone() };
    txn.put(Node::Active, &Active { control: Some(control) }, Some(version))
}
