//! How servers share an operation: the records, and each role's rules as a state machine.
//!
//! The machines look at a [`ZkState`] of ZooKeeper and return actions. A view may be stale and a
//! write's reply may be lost, so every write is a compare-and-set, and a machine learns what
//! became of it only by looking again.

pub mod cleanup;
pub mod control;
pub mod coordinator;
pub mod executor;
mod forecast;
pub mod format;
mod id;
pub mod inspection;
pub mod leftovers;
pub mod metrics;
mod plan;
mod records;
pub mod report;
mod results;
mod revision;
pub mod roster;
mod saved;
mod slot;
pub mod snapshot;
pub mod status;
mod store;
pub(crate) mod unknown;

pub use forecast::Mark;
pub use id::OperationId;
pub use plan::{BucketId, Group, Plan, Target};
pub use records::{
    ActiveNode, ActiveOperation, End, IdempotencyRecord, LeaderNode, Operation, ServerRegistration,
    Stop,
};
pub use results::{BucketResult, Effort, Figures, Outcome, ResultFile, Snapshot, Tally};
pub use revision::Revision;
pub use saved::{Saved, Witnesses};
pub use slot::{Assignment, BucketProgress, Phase, Reservation, Slot};
pub use store::{Node, SlotId, Stored, Txn, Write, ZkState};
pub use unknown::UnknownFields;

/// Milliseconds since 1970.
pub type Millis = u64;
pub type ServerId = u32;
/// A random name for one run of one server process.
pub type Incarnation = String;
