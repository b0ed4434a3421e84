//! What one of Dredge's snapshots has left in remote storage, and when that can go.
//!
//! A snapshot's record is written before its upload, each file is noted before it is created, and
//! the snapshot is marked as offered before the slot says that it may be committed.

use std::collections::{BTreeMap, BTreeSet};

use crate::records::SnapshotRecord;

/// The names of the shared files of each committed snapshot, by its id. Fluss keeps a leased
/// snapshot among them.
pub type Retained = BTreeMap<i64, BTreeSet<String>>;

/// A record, with what was noted beside it.
#[derive(Clone, Debug)]
pub struct Upload {
    pub record: SnapshotRecord,
    pub created_files: BTreeSet<String>,
    pub was_offered: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Cleanup {
    /// In the shared folder. Most of them are gone already.
    pub unused_files: BTreeSet<String>,
    pub removes_own_folder: bool,
    /// The ids of earlier snapshots whose folders can go.
    pub unused_snapshots: BTreeSet<i64>,
    /// The rest can go only after another snapshot, and Fluss takes none of an idle bucket.
    pub needs_snapshot: bool,
    /// Nothing more can be left, so the record can go.
    pub is_final: bool,
}

impl Upload {
    /// For a snapshot whose commit was certainly never asked for.
    pub fn discard(&self) -> Cleanup {
        Cleanup {
            unused_files: self.created_files.clone(),
            removes_own_folder: true,
            is_final: true,
            ..Cleanup::default()
        }
    }

    /// The order of the reads matters: first whether the operation is active, then this upload,
    /// then the `retained` snapshots.
    pub fn cleanup(&self, is_operation_active: bool, retained: &Retained) -> Cleanup {
        let id = self.record.snapshot_id;
        // A commit that is under way can land at any time, but not after a later one.
        let is_settled = retained.range(id..).next().is_some();
        if !is_settled && (is_operation_active || self.was_offered) {
            return Cleanup { needs_snapshot: !is_operation_active, ..Cleanup::default() };
        }

        // It may have been offered and committed since it was read.
        let was_offered = self.was_offered || retained.contains_key(&id);
        let mut files = self.created_files.clone();
        if was_offered {
            files.extend(self.record.earlier_files.iter().cloned());
        }
        files.retain(|file| !retained.values().any(|named| named.contains(file)));

        let is_replaced =
            |file: &String| !retained.range(id..).any(|(_, named)| named.contains(file));
        let erased = self.record.earlier_snapshots.as_ref().filter(|_| was_offered);
        // Even with no replaced file, an earlier snapshot's MANIFEST holds erased keys.
        let must_go = |named: &BTreeSet<String>| erased.is_some() || named.iter().any(is_replaced);
        let waits_for_earlier =
            was_offered && retained.range(..id).any(|(_, named)| must_go(named));
        let is_unused = |earlier: &i64| *earlier < id && !retained.contains_key(earlier);
        Cleanup {
            unused_files: files,
            removes_own_folder: !retained.contains_key(&id),
            unused_snapshots: erased.into_iter().flatten().copied().filter(is_unused).collect(),
            needs_snapshot: waits_for_earlier,
            is_final: !waits_for_earlier,
        }
    }
}
