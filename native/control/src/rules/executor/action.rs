//! What the executor asks of its driver and its workers, and what a worker answers.

use dredge_core::Error;
use dredge_core::picker::{Bookmark, ResumePoint, Wait, Witnesses};

use crate::api::{Erasure, Options, Request};
use crate::records::{Assignment, SlotId, Snapshot, Txn};

pub type JobId = u64;

#[derive(Debug, PartialEq)]
pub enum ExecutorAction {
    Commit(Txn),
    /// Start a worker. It takes hold of the bucket, changes nothing, and replies `Opened`.
    Open(JobId, Assignment, Box<Options>),
    Order(JobId, Order),
    /// Cut the running order short. A commit cannot be cut short.
    Interrupt(JobId),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    /// Run steps, from the start or from a position.
    Compact(Box<Request>, Option<Box<ResumePoint>>),
    /// Do nothing until interrupted, and fail if the bucket gets another leader epoch meanwhile.
    Pause,
    /// Take a snapshot, verify it and upload it. If this or the commit fails as `SnapshotFailed`,
    /// the worker lets go of that snapshot, and the message is a clause that can follow "because".
    Snapshot,
    /// Afterwards Fluss takes its own snapshots again.
    Commit,
    /// Clear the bucket's other copies, on every server and in remote storage. What cannot be
    /// cleared fails nothing: the report finds it.
    Clear(SlotId, Erasure),
    /// Discard a snapshot that was not offered for commit, let go of the bucket, and exit.
    Close,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WorkerReply {
    /// The steps will cover every change below this offset of the changelog.
    Opened {
        log_offset: i64,
        /// Set if it holds the work that the assignment resumes.
        position: Option<Box<ResumePoint>>,
    },
    /// `work_ms` leaves out the time spent waiting.
    Compacted {
        position: Box<ResumePoint>,
        witnesses: Witnesses,
        bookmark: Option<Bookmark>,
        is_finished: bool,
        work_ms: u64,
    },
    /// With the erasure that this snapshot is the first to hold.
    Uploaded(Snapshot, Option<Erasure>),
    /// The snapshot cannot begin yet. It is ordered again, for as long as `max-wait` allows.
    Postponed(Wait),
    /// None is to be taken, for this reason.
    NoSnapshot(String),
    Committed,
    Cleared,
    Closed,
    /// A snapshot or a pause was cut short by an `Interrupt`.
    Interrupted,
    Failed(Error),
}
