//! What the coordinator asks of its driver, and what the driver reports back.

use dredge_core::Result;

use crate::api::{OperationId, Revision, ServerId};
use crate::records::{Plan, ResultFile, Target, Txn};

#[derive(Debug, PartialEq)]
pub enum CoordinatorAction {
    Commit(Txn),
    /// Read every node again, to see all that earlier coordinators wrote.
    Reread,
    ReadPlan(OperationId),
    ReadResults(OperationId, String),
    WriteResults(OperationId, String, ResultFile),
    Locate(Vec<Target>),
    /// Has Fluss committed the snapshot with this id?
    FindSnapshot(Target, i64),
}

#[derive(Debug)]
pub enum Observation {
    Plan(Result<Plan>),
    Results(Result<ResultFile>),
    Written(Result<()>),
    /// For each bucket: its index, its place, and the revision that its leader must have.
    Located(Result<Vec<(u32, Location, Revision)>>),
    Snapshot(Result<bool>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Leader(ServerId),
    NoLeader,
    Dropped,
}
