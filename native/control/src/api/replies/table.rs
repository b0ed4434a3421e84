//! What an inspection tells of a table.

use dredge_core::Mode;
use dredge_core::picker::LsmAnalysis;
use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::api::{BucketNumber, ServerId};

/// What a table holds and what a compaction would do to it. With the option `by`, it stands for a
/// partition, a bucket or a server. Unseen buckets are in no figure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TableInspection {
    /// The table's database. `*` with `by=server`.
    pub database_name: String,
    /// The table's name. `*` with `by=server`.
    pub table_name: String,
    /// How many of its buckets are chosen, unseen ones too.
    pub buckets: u32,
    /// The leaders' live SST bytes, with a guess for what is not flushed yet.
    pub bytes: u64,
    /// The leaders' live SST files.
    pub files: u64,
    /// Deletion markers.
    pub tombstones: u64,
    /// Their share of all entries, 0 to 1.
    #[serde(default)]
    pub tombstone_share: f64,
    /// Files under an eighth of their level's size that lie beside another such file.
    pub tiny_files: u64,
    /// The bytes in files whose layout differs from the servers' settings.
    pub stale_bytes: u64,
    /// The [mode that is worth running](free-space.md#which-tables-are-worth-it), if any. UNKNOWN
    /// if only an unknown `expired_share` could call for one.
    pub advice: Option<Advice>,
    /// The mode that the estimates are for: the given one, or else the advice.
    #[doc(alias = "mode")]
    pub compaction_type: Option<Mode>,
    /// What the steps would read. It becomes the operation's `bytes_read`.
    pub estimated_bytes_rewritten: u64,
    /// What would be freed on the leaders' disks.
    pub estimated_bytes_freed: u64,
    /// What would go to remote storage.
    pub estimated_bytes_uploaded: u64,
    /// The extra disk of the largest step. If it is above `disk-budget`, raise that.
    pub estimated_peak_disk: u64,
    /// How many buckets could not be seen.
    pub unseen_buckets: u32,
    /// The first 20 of those, each with the reason.
    pub unseen: Vec<String>,
    /// The share of the bytes, 0 to 1, in [rows that the table's TTL has
    /// expired](free-space.md#expired-rows). Absent if it is unknown.
    pub expired_share: Option<f64>,
    /// The folders of former leaders, and the left-over checkpoints, on the servers that are up.
    /// An [erasure](erasure.md) removes them. Absent if one of those servers could not tell.
    pub unused_folders: Option<u64>,
    /// The bytes in those folders.
    pub unused_folder_bytes: Option<u64>,
    /// The partition, with `by=partition` or `by=bucket`.
    pub partition_name: Option<String>,
    /// The bucket's number, with `by=bucket`.
    pub bucket: Option<BucketNumber>,
    /// The leader, with `by=bucket` or `by=server`.
    pub server_id: Option<ServerId>,
    /// The latest write to any of the buckets. Absent if there was none, or a leader did not say.
    pub last_write_time: Option<Millis>,
    /// How many of the buckets are worth a RECLAIM by themselves. `min-gain` chooses such buckets.
    #[serde(default)]
    pub worthwhile_buckets: u32,
    /// What a RECLAIM of those would free.
    #[serde(default)]
    pub worthwhile_bytes_freed: u64,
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
    #[serde(rename = "survey")]
    pub lsm: LsmAnalysis,
    /// It moves with every write.
    pub log_offset: i64,
    pub snapshot_bytes: u64,
    pub has_unflushed_rows: bool,
    /// `None` if it is not known. The estimates in `lsm` include it.
    pub expired: Option<Expired>,
    /// 0 if it was never written. Servers before revision 4 do not say.
    pub last_write: Option<Millis>,
}

/// The rows that a TTL has expired, and that the next compaction of their files drops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expired {
    pub bytes: u64,
    /// The timestamp of the youngest one that was seen. It moves as rows expire.
    pub latest: i64,
}
