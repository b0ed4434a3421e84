//! What is noted in remote storage about one of Dredge's snapshots.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Target;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotRecord {
    pub target: Target,
    pub snapshot_id: i64,
    /// The snapshot's own folder, and the one that it shares with the bucket's other snapshots.
    pub own_folder: String,
    pub shared_folder: String,
    /// The shared files of the snapshot before it. In an erasure, all that the shared folder had
    /// before this snapshot got its id.
    pub earlier_files: BTreeSet<String>,
    /// In an erasure: the ids in the names of the bucket's snapshot folders, at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_snapshots: Option<BTreeSet<i64>>,
}
