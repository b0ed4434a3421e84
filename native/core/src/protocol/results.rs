//! What became of each bucket, and the sums of that.

use serde::{Deserialize, Serialize};

use super::{Millis, ServerId, Target};
use crate::Error;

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
    /// Time spent inspecting, compacting and snapshotting.
    pub work_ms: u64,
    /// Time that the server's thread spent on dispatch and publication instead.
    pub overhead_ms: u64,
}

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
            work_ms: 0,
            overhead_ms: 0,
        }
    }
}

/// What the steps did to one bucket. Sizes count live SST files.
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub id: i64,
    pub log_offset: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub succeeded: u32,
    pub failed: u32,
    pub cancelled: u32,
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
                self.bytes_before += figures.bytes_before;
                self.bytes_after += figures.bytes_after;
            }
            Outcome::Failed(error) => {
                self.failed += 1;
                self.first_error.get_or_insert_with(|| error.clone());
            }
            Outcome::Cancelled => self.cancelled += 1,
        }
        self.bytes_read += figures.bytes_read;
        self.bytes_written += figures.bytes_written;
        self.work_ms += result.work_ms;
        self.overhead_ms += result.overhead_ms;
        self.last_result_time = self.last_result_time.max(Some(result.end_time));
    }

    pub fn ended(&self) -> u32 {
        self.succeeded + self.failed + self.cancelled
    }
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
