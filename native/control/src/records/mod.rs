//! All that a cluster stores in ZooKeeper and in remote storage. Stored field names never change.

mod auto;
mod operation;
mod plan;
mod results;
mod saved;
mod slot;
mod snapshot;
mod target;
mod zookeeper;

pub use auto::AutoState;
pub use operation::{
    ActiveNode, ActiveOperation, End, IdempotencyRecord, Incarnation, LeaderNode, Operation,
    ServerRegistration,
};
pub use plan::Plan;
pub(crate) use results::efficiency;
pub use results::{BucketResult, Effort, Figures, Outcome, ResultFile, Tally};
pub use saved::{Saved, Snapshot};
pub use slot::{Assignment, BucketProgress, Reservation, Slot};
pub use snapshot::SnapshotRecord;
pub use target::{Group, Target};
pub use zookeeper::{Node, SlotId, Stored, Txn, Write, ZkState};
