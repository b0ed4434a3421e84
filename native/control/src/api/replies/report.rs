//! The report on what an operation removed, and on what is still there. It comes in pages.

use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use super::{BucketInfo, BucketVerdict, CompactionInfo, Verdict};

/// A client joins the pages' `buckets` and `text`, and keeps all else from the last.
#[derive(Clone, Debug, Serialize)]
pub struct ReportPage {
    pub operation: CompactionInfo,
    pub buckets: Vec<BucketReport>,
    /// Of this page and all before it.
    pub totals: Totals,
    /// That of the weakest bucket. A bucket on a later page counts as NOT_PROVED.
    pub verdict: Verdict,
    /// What the verdict means, in a sentence or two.
    pub conclusion: String,
    /// Under STATE_ERASED, when the last old segment is due to go. `None` if some have no time.
    pub changelog_until: Option<Millis>,
    /// Why this report proves less than it might seem to.
    pub warnings: Vec<String>,
    pub not_covered: &'static [&'static str],
    pub text: String,
    pub next_offset: Option<u32>,
}

/// Field names are public.
#[derive(Clone, Debug, Serialize)]
pub struct BucketReport {
    #[serde(flatten)]
    pub status: BucketInfo,
    /// `None` unless the bucket succeeded and remote storage answered.
    #[serde(flatten)]
    pub remains: Option<Remains>,
    pub remote_error: Option<String>,
    #[serde(flatten)]
    pub verdict: BucketVerdict,
}

/// Bytes and tombstones count the buckets that succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub buckets: u64,
    pub succeeded: u64,
    pub tombstones_before: u64,
    pub tombstones_after: u64,
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub old_remote_files: u64,
    pub old_remote_bytes: u64,
    pub unreferenced_remote_files: u64,
    pub unreferenced_remote_bytes: u64,
    /// Those that succeeded, and whose remote files could not be checked.
    pub unchecked_buckets: u64,
    pub unused_folders: u64,
    pub unused_folder_bytes: u64,
    /// Those for which some server's disks were not seen.
    pub partly_seen_buckets: u64,
    pub erased_buckets: u64,
    pub state_erased_buckets: u64,
    /// Those of the STATE_ERASED buckets that have a `changelog_until`, and the latest such time.
    pub expiring_buckets: u64,
    pub last_expiry_time: Millis,
}

impl Totals {
    /// Those that are ERASED or STATE_ERASED.
    pub(crate) fn proved_buckets(&self) -> u64 {
        self.erased_buckets.saturating_add(self.state_erased_buckets)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Remains {
    /// Those that only snapshots from before the compaction refer to.
    pub old_remote_files: u64,
    pub old_remote_bytes: u64,
    pub held_by: Vec<HeldFiles>,
    /// Being uploaded or deleted, or left by a crash. Their age is unknown.
    pub unreferenced_remote_files: u64,
    pub unreferenced_remote_bytes: u64,
}

/// Several snapshots can hold one file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HeldFiles {
    pub snapshot_id: i64,
    pub files: u64,
    pub bytes: u64,
}
