//! What became of each bucket, and the sums of that.

use dredge_core::picker::Report;
use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode};
use serde::{Deserialize, Serialize};

use super::{Saved, Snapshot, Target};
use crate::api::{Erasure, ServerId};
use crate::unknown::{UnknownFields, keep_unknown_fields};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Outcome {
    Succeeded,
    Failed(Error),
    Cancelled,
}

impl Outcome {
    /// A failure that names its bucket, as it will be read among those of many others.
    pub fn failed(target: &Target, error: &Error) -> Self {
        Self::Failed(Error::new(error.code, format!("In {target}: {error}")))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct BucketResult {
    pub index: u32,
    pub outcome: Outcome,
    /// Set, with `start_time`, if the bucket was dispatched.
    pub server: Option<ServerId>,
    pub start_time: Option<Millis>,
    pub end_time: Millis,
    pub figures: Option<Figures>,
    /// The committed snapshot that holds the work.
    pub snapshot: Option<Snapshot>,
    /// Why no snapshot holds the work, where none was to be taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_snapshot_reason: Option<String>,
    /// The changelog's offset before the first step. Set if a RECLAIM has removed all that
    /// was dead below it.
    pub covered_offset: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erasure: Option<Erasure>,
    /// Set if that work is unfinished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Box<Saved>>,
    #[serde(default)]
    pub effort: Effort,
    /// Time spent inspecting, compacting and snapshotting.
    pub work_ms: u64,
    /// Time that the server's thread spent on dispatch and publication instead.
    pub overhead_ms: u64,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(BucketResult);

impl BucketResult {
    /// A result with no work to show.
    pub fn bare(index: u32, outcome: Outcome, end_time: Millis) -> Self {
        Self {
            index,
            outcome,
            server: None,
            start_time: None,
            end_time,
            figures: None,
            snapshot: None,
            no_snapshot_reason: None,
            covered_offset: None,
            erasure: None,
            saved: None,
            effort: Effort::default(),
            work_ms: 0,
            overhead_ms: 0,
            unknown: UnknownFields::default(),
        }
    }
}

/// What one operation has done itself, without the work of those that it continues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effort {
    pub bytes_done: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

impl Effort {
    pub fn add(&mut self, other: Self) {
        self.bytes_done += other.bytes_done;
        self.bytes_read += other.bytes_read;
        self.bytes_written += other.bytes_written;
    }
}

/// What the steps did to one bucket, in earlier operations too. Sizes count live SST files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub files_before: u64,
    pub files_after: u64,
    pub files_rewritten: u64,
    pub tombstones_before: u64,
    pub tombstones_after: u64,
    #[serde(default)]
    pub stale_files_before: u64,
    #[serde(default)]
    pub stale_files_after: u64,
}

impl Figures {
    pub fn of(report: &Report) -> Self {
        Self {
            bytes_before: report.before.live_bytes,
            bytes_after: report.after.live_bytes,
            bytes_read: report.bytes_read,
            bytes_written: report.bytes_written,
            files_before: report.before.files,
            files_after: report.after.files,
            files_rewritten: report.files_rewritten,
            tombstones_before: report.before.tombstones,
            tombstones_after: report.after.tombstones,
            stale_files_before: report.before.stale_files,
            stale_files_after: report.after.stale_files,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub succeeded: u32,
    pub failed: u32,
    pub cancelled: u32,
    /// Those of the failed buckets whose work was given up.
    pub abandoned: u32,
    /// Those of the succeeded buckets whose work no snapshot holds.
    pub without_snapshot: u32,
    /// The buckets that have figures.
    pub measured: u32,
    pub stale_files: u64,
    pub effort: Effort,
    /// Before and after count only succeeded buckets, so that the two can be compared.
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub work_ms: u64,
    pub overhead_ms: u64,
    pub first_error: Option<Error>,
    pub last_result_time: Option<Millis>,
}

impl Tally {
    pub fn add(&mut self, result: &BucketResult) {
        let figures = result.figures.unwrap_or_default();
        match &result.outcome {
            Outcome::Succeeded => {
                self.succeeded += 1;
                self.without_snapshot += u32::from(result.snapshot.is_none());
                self.bytes_before += figures.bytes_before;
                self.bytes_after += figures.bytes_after;
            }
            Outcome::Failed(error) => {
                self.failed += 1;
                self.abandoned += u32::from(error.code == ErrorCode::Abandoned);
                self.first_error.get_or_insert_with(|| error.clone());
            }
            Outcome::Cancelled => self.cancelled += 1,
        }
        self.measured += u32::from(result.figures.is_some());
        self.stale_files += figures.stale_files_before;
        self.effort.add(result.effort);
        self.bytes_read += figures.bytes_read;
        self.bytes_written += figures.bytes_written;
        self.work_ms += result.work_ms;
        self.overhead_ms += result.overhead_ms;
        self.last_result_time = self.last_result_time.max(Some(result.end_time));
    }

    /// The share of the buckets' time that went into their own work.
    pub(crate) fn efficiency(&self) -> Option<f64> {
        efficiency(self.work_ms, self.overhead_ms)
    }

    pub fn ended(&self) -> u32 {
        self.succeeded + self.failed + self.cancelled
    }
}

pub(crate) fn efficiency(work_ms: u64, overhead_ms: u64) -> Option<f64> {
    (work_ms > 0).then(|| work_ms as f64 / (work_ms + overhead_ms) as f64)
}

/// An immutable remote file. Following `previous` from the newest one gives each result once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultFile {
    pub previous: Option<String>,
    /// A segment repeats the deltas since the last segment and skips them in the chain. That keeps
    /// the chain short, while each result is written only twice.
    pub is_segment: bool,
    pub results: Vec<BucketResult>,
}
