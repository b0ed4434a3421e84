//! What an inspection tells of a table.

use dredge_core::Mode;
use dredge_core::picker::LsmAnalysis;
use serde::{Deserialize, Serialize};

/// Field names are the public column names.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TableInspection {
    pub database_name: String,
    pub table_name: String,
    pub buckets: u32,
    pub bytes: u64,
    pub files: u64,
    pub tombstones: u64,
    pub tombstone_share: f64,
    pub tiny_files: u64,
    pub stale_bytes: u64,
    pub advice: Option<Advice>,
    /// The mode that the estimates are for.
    pub compaction_type: Option<Mode>,
    pub estimated_bytes_rewritten: u64,
    pub estimated_bytes_freed: u64,
    pub estimated_bytes_uploaded: u64,
    pub estimated_peak_disk: u64,
    pub unseen_buckets: u32,
    pub unseen: Vec<String>,
    /// Of the bytes. `None` if it is not known.
    pub expired_share: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Advice {
    /// Nothing else calls for a compaction, and expired rows may.
    Unknown,
    #[serde(untagged)]
    Run(Mode),
}

/// What a bucket's leader sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BucketAnalysis {
    pub survey: LsmAnalysis,
    /// It moves with every write.
    pub log_offset: i64,
    pub snapshot_bytes: u64,
    pub has_unflushed_rows: bool,
    /// `None` if it is not known. The survey's estimates include it.
    pub expired: Option<Expired>,
}

/// The rows that a TTL has expired, and that the next compaction of their files drops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expired {
    pub bytes: u64,
    /// The timestamp of the youngest one that was seen. It moves as rows expire.
    pub latest: i64,
}
