//! A slot's record: one bucket's passage between the coordinator and an executor.

use dredge_core::picker::{RunPhase, RunProgress, WaitKind};
use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use super::{BucketResult, Effort, Incarnation, Saved, Target};
use crate::api::{OperationId, Phase};
use crate::unknown::{UnknownFields, keep_unknown_fields};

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

    pub(crate) fn belongs_to(&self, operation: &OperationId) -> bool {
        self.assignment().is_some_and(|assignment| assignment.operation == *operation)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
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
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Assignment);

impl Assignment {
    /// `progress` also counts what the earlier operation did.
    pub(crate) fn effort_in(&self, progress: &BucketProgress) -> Effort {
        let earlier = self.resume.as_ref().map(|saved| saved.position.clone()).unwrap_or_default();
        Effort {
            bytes_done: progress.bytes_done.saturating_sub(earlier.bytes_done),
            bytes_read: progress.bytes_read.saturating_sub(earlier.report.bytes_read),
            bytes_written: progress.bytes_written.saturating_sub(earlier.report.bytes_written),
        }
    }
}

/// A bucket is dispatched when its server writes this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    pub incarnation: Incarnation,
    pub start_time: Millis,
    pub progress: BucketProgress,
    pub progress_time: Millis,
    /// Written before a commit: the result to record if Fluss turns out to have the snapshot.
    #[serde(rename = "note")]
    pub commit_intent: Option<BucketResult>,
    /// Unfinished work whose commit Fluss has confirmed. Its snapshot may be gone by the time that
    /// anyone looks, but every later one holds the work too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Box<Saved>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BucketProgress {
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

impl BucketProgress {
    pub fn is_paused(&self) -> bool {
        self.waiting_kind == Some(WaitKind::Paused)
    }

    pub fn bytes_left(&self) -> u64 {
        self.bytes_total.saturating_sub(self.bytes_done)
    }
}

impl From<RunProgress> for BucketProgress {
    fn from(steps: RunProgress) -> Self {
        let (waiting_kind, waiting_reason) = steps.waiting.map(|w| (w.kind, w.reason)).unzip();
        Self {
            phase: match steps.phase {
                RunPhase::Inspecting => Phase::Inspecting,
                RunPhase::Waiting => Phase::Waiting,
                RunPhase::Compacting => Phase::Compacting,
            },
            phase_time: 0,
            waiting_kind,
            waiting_reason,
            bytes_done: steps.bytes_done,
            bytes_total: steps.bytes_total,
            bytes_read: steps.bytes_read,
            bytes_written: steps.bytes_written,
        }
    }
}
