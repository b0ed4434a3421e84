//! How servers share an operation: the records, and each role's rules as a state machine.
//!
//! The machines look at a [`View`] of ZooKeeper and return actions. A view may be stale and a
//! write's reply may be lost, so every write is a compare-and-set, and a machine learns what
//! became of it only by looking again.

pub mod cleanup;
pub mod control;
pub mod coordinator;
pub mod executor;
mod forecast;
pub mod format;
pub mod inspection;
pub mod metrics;
mod plan;
mod records;
pub mod report;
mod results;
pub mod roster;
pub mod status;
mod store;

pub use forecast::Mark;
pub use plan::{BucketId, Group, Plan, Target};
pub use records::{
    Active, Assignment, Control, End, Holder, Operation, OperationId, Phase, Presence, Progress,
    Receipt, Reservation, Slot, Stop,
};
pub use results::{
    BucketResult, Effort, Figures, Outcome, ResultFile, Saved, Snapshot, Tally, Witnesses,
};
pub use store::{Node, SlotId, Stored, Txn, View, Write};

/// Milliseconds since 1970.
pub type Millis = u64;
pub type ServerId = u32;
/// A random name for one run of one server process.
pub type Incarnation = String;
