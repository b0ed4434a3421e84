//! Which of a bucket's remote SST files are from before its compaction.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::api::{HeldFiles, Remains};

#[derive(Clone, Debug, Deserialize)]
pub struct RemoteFile {
    pub name: String,
    pub bytes: u64,
}

impl Remains {
    /// `stored` is what really lies in the bucket's folder, and `snapshots` names the files of each
    /// committed snapshot. From `first_new` on, they hold the compaction's result.
    pub fn of(
        stored: &[RemoteFile],
        snapshots: &BTreeMap<i64, BTreeSet<String>>,
        first_new: i64,
    ) -> Self {
        let size =
            |files: &[&RemoteFile]| (files.len() as u64, files.iter().map(|file| file.bytes).sum());
        let is_current = |file: &&RemoteFile| {
            snapshots.range(first_new..).any(|(_, names)| names.contains(&file.name))
        };
        let (old, unreferenced): (Vec<_>, Vec<_>) =
            (stored.iter().filter(|file| !is_current(file)))
                .partition(|file| snapshots.values().any(|names| names.contains(&file.name)));
        let held_by = snapshots.range(..first_new).filter_map(|(&snapshot_id, names)| {
            let held: Vec<_> =
                old.iter().copied().filter(|file| names.contains(&file.name)).collect();
            let (files, bytes) = size(&held);
            (files > 0).then_some(HeldFiles { snapshot_id, files, bytes })
        });
        let (old_remote_files, old_remote_bytes) = size(&old);
        let (unreferenced_remote_files, unreferenced_remote_bytes) = size(&unreferenced);
        Self {
            old_remote_files,
            old_remote_bytes,
            held_by: held_by.collect(),
            unreferenced_remote_files,
            unreferenced_remote_bytes,
        }
    }
}
