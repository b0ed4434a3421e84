//! What ZooKeeper holds. No record grows with the number of buckets.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BucketResult, Effort, Incarnation, Mark, Millis, Saved, ServerId, Tally, Target};
use crate::planner::WaitKind;
use crate::request::Request;
use crate::{Error, ErrorCode, Result, quoted};

/// A time-ordered UUID in lower case, and so safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct OperationId(String);

impl OperationId {
    pub fn new(now: Millis, random: &[u8; 10]) -> Self {
        Self(uuid::Builder::from_unix_timestamp_millis(now, random).into_uuid().to_string())
    }

    /// When the id was made. Not every file system can say how old a folder is.
    pub fn time(&self) -> Option<Millis> {
        let (seconds, nanos) = uuid::Uuid::try_parse(&self.0).ok()?.get_timestamp()?.to_unix();
        Some(seconds * 1000 + u64::from(nanos / 1_000_000))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let id = uuid::Uuid::try_parse(text.trim()).map_err(|_| Self::unknown(text))?;
        Ok(Self(id.to_string()))
    }

    pub fn unknown(text: &str) -> Error {
        Error::new(
            ErrorCode::OperationNotFound,
            format!(
                "No operation has the id {}. Take an operation_id from list_compactions; ended \
                 operations are removed after their retention time.",
                quoted(text)
            ),
        )
    }
}

impl TryFrom<String> for OperationId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for OperationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The cluster's one place for an operation. Only submitting, steering and ending write it, so a
/// reservation that checks its version conflicts with a cancel and not with routine progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Active {
    pub control: Option<Control>,
}

/// What executors must know of the active operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub id: OperationId,
    pub request: Request,
    pub create_time: Millis,
    pub stop: Option<Stop>,
    /// What `stop-at` meant at submission.
    pub stop_time: Option<Millis>,
    /// What a MIGRATE aims at.
    pub layout: Option<String>,
    /// The rate in effect, which an operator can change.
    pub rate: Option<u64>,
    /// Where the operation stood when it last resumed or changed its rate.
    pub mark: Option<Mark>,
    #[serde(default)]
    pub is_automatic: bool,
    #[serde(default)]
    pub is_paused: bool,
    /// Work that does not stop is given up at once.
    #[serde(default)]
    pub is_abandoning: bool,
}

impl Control {
    pub fn deadline(&self) -> Millis {
        let timeout = self.create_time.saturating_add(self.request.options.timeout_ms);
        timeout.min(self.stop_time.unwrap_or(Millis::MAX))
    }

    pub fn allows_steps(&self, now: Millis) -> bool {
        !self.is_paused && self.stop_at(now).is_none()
    }

    /// Why work must stop. The deadline binds even while no coordinator is there to record it.
    pub fn stop_at(&self, now: Millis) -> Option<Stop> {
        self.stop.clone().or_else(|| (now >= self.deadline()).then_some(Stop::Deadline))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Stop {
    Requested,
    Deadline,
    /// An automatic operation makes way for an operator's.
    Preempted,
    /// Dredge's own records cannot be read, so the operation cannot go on.
    Failed(Error),
}

/// An operation's summary. After its creation only the coordinator writes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub id: OperationId,
    pub request: Request,
    pub submitter: String,
    #[serde(default)]
    pub is_automatic: bool,
    pub layout: Option<String>,
    /// The rate in effect at the end. The request stays as it was, so that its retries still match.
    pub last_rate: Option<u64>,
    pub create_time: Millis,
    pub total: u32,
    pub tally: Tally,
    /// The newest result file. Each names the one before it.
    pub results: Option<String>,
    /// Failures in a row, for the servers that have some.
    pub strikes: BTreeMap<ServerId, u32>,
    pub persisted_time: Millis,
    /// Names the write that made this version, for a writer whose reply was lost.
    pub token: String,
    pub end: Option<End>,
}

impl Operation {
    /// A continuation leaves out the buckets that have the earlier layout.
    pub fn check_same_layout(&self, layout: Option<&str>) -> Result<()> {
        match self.layout.as_deref().zip(layout) {
            Some((earlier, now)) if earlier != now => Err(Error::new(
                ErrorCode::LayoutsDiffer,
                format!(
                    "Operation {} aimed at {}, but the servers now write {}. Start a MIGRATE \
                     without 'continue'.",
                    self.id,
                    quoted(earlier),
                    quoted(now)
                ),
            )),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub time: Millis,
    /// What became of the buckets that have no result.
    pub stop: Option<Stop>,
}

/// Remembers which operation answered a request id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub operation: OperationId,
    pub time: Millis,
}

/// The content of the coordinator's seat and of the epoch node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    pub incarnation: Incarnation,
}

/// Exists while a TabletServer's executor has a ZooKeeper session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub incarnation: Incarnation,
    pub threads: u32,
    /// The server's settings that decide a file's layout.
    #[serde(default)]
    pub layout: String,
    /// Goes up when Dredge learns something that a server must know to take part in it.
    #[serde(default)]
    pub revision: u32,
}

impl Presence {
    pub const REVISION: u32 = 1;
}

/// One bucket's passage between the coordinator and an executor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Slot {
    Free,
    Offered(Assignment),
    /// The server does not lead the bucket. Nothing was dispatched.
    Declined(Assignment),
    Reserved(Assignment, Reservation),
    Finished(Assignment, BucketResult),
}

impl Slot {
    pub fn assignment(&self) -> Option<&Assignment> {
        match self {
            Self::Free => None,
            Self::Offered(assignment)
            | Self::Declined(assignment)
            | Self::Reserved(assignment, _)
            | Self::Finished(assignment, _) => Some(assignment),
        }
    }

    pub fn belongs_to(&self, operation: &OperationId) -> bool {
        self.assignment().is_some_and(|assignment| assignment.operation == *operation)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub operation: OperationId,
    pub target: Target,
    /// How many snapshots to take of the finished work. Fluss lets go of the old files once all
    /// that it retains are new, and only its coordinator knows how many that is.
    #[serde(default)]
    pub final_snapshots: u32,
    /// Where an earlier operation left the bucket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Box<Saved>>,
}

impl Assignment {
    /// `progress` also counts what the earlier operation did.
    pub fn effort_in(&self, progress: &Progress) -> Effort {
        let earlier = self.resume.as_ref().map(|saved| saved.position.clone()).unwrap_or_default();
        Effort {
            bytes_done: progress.bytes_done.saturating_sub(earlier.bytes_done),
            bytes_read: progress.bytes_read.saturating_sub(earlier.report.bytes_read),
            bytes_written: progress.bytes_written.saturating_sub(earlier.report.bytes_written),
        }
    }
}

/// Writing this is the dispatch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub incarnation: Incarnation,
    pub start_time: Millis,
    pub progress: Progress,
    pub progress_time: Millis,
    /// Written before a commit: the result that holds if Fluss has its snapshot.
    pub note: Option<BucketResult>,
    /// Unfinished work whose commit Fluss has confirmed. Its snapshot may be gone by the time that
    /// anyone looks, but every later one holds the work too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Box<Saved>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub phase: Phase,
    /// When the phase began.
    #[serde(default)]
    pub phase_time: Millis,
    pub waiting_kind: Option<WaitKind>,
    pub waiting_reason: Option<String>,
    pub bytes_done: u64,
    pub bytes_total: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

impl Progress {
    pub fn is_paused(&self) -> bool {
        self.waiting_kind == Some(WaitKind::Paused)
    }

    pub fn bytes_left(&self) -> u64 {
        self.bytes_total.saturating_sub(self.bytes_done)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Phase {
    Waiting,
    #[default]
    Inspecting,
    Compacting,
    Snapshotting,
    Committing,
    Publishing,
    CleaningUp,
}
