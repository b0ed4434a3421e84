//! All that a cluster stores in ZooKeeper and in remote storage. Stored field names never change.

mod auto;
mod backlog;
mod operation;
mod plan;
mod results;
mod saved;
mod schedule;
mod slot;
mod snapshot;
mod target;
mod zookeeper;

pub use auto::AutoState;
pub use backlog::{Attempts, Backlog};
pub use operation::{
    ActiveNode, ActiveOperation, End, IdempotencyRecord, Incarnation, LeaderNode, Operation,
    ServerRegistration,
};
pub use plan::{Choice, Plan};
pub(crate) use results::efficiency;
pub use results::{BucketResult, Effort, Figures, Outcome, ResultFile, Tally};
pub use saved::{Saved, Snapshot};
pub use schedule::{
    AutoChoice, Creator, Definition, LastResult, Schedule, ScheduleId, ScheduleState,
};
pub use slot::{Assignment, BucketProgress, Reservation, Slot};
pub use snapshot::SnapshotRecord;
pub use target::{Group, Target};
pub use zookeeper::{Node, SlotId, Stored, Txn, Write, ZkState};
