//! Analyses of buckets, added up by table and ranked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dredge_core::picker::LsmAnalysis;
use dredge_core::{Mode, Result};

use crate::api::{Advice, BucketAnalysis, BucketId, TableInspection};
use crate::records::Target;

/// How many of a table's unseen buckets are named. All are counted.
const MAX_NAMED: usize = 20;

#[derive(Default)]
pub struct ClusterInspection {
    tables: BTreeMap<(String, String), TableSums>,
    /// The sizes of each bucket's unused folders. `None` if some server could not tell.
    unused_folders: Option<BTreeMap<BucketId, Vec<u64>>>,
}

#[derive(Default)]
struct TableSums {
    buckets: u32,
    lsm: LsmAnalysis,
    expired_bytes: u64,
    is_expiry_unknown: bool,
    unseen_buckets: u32,
    unseen: Vec<String>,
    unused_folders: u64,
    unused_folder_bytes: u64,
}

impl ClusterInspection {
    pub fn new(unused_folders: Option<Vec<(BucketId, u64)>>) -> Self {
        let by_bucket = |folders: Vec<(BucketId, u64)>| {
            let mut sizes = BTreeMap::<_, Vec<_>>::new();
            folders.into_iter().for_each(|(id, bytes)| sizes.entry(id).or_default().push(bytes));
            sizes
        };
        Self { tables: BTreeMap::new(), unused_folders: unused_folders.map(by_bucket) }
    }

    /// An error's message says why the bucket was not seen.
    pub fn add(&mut self, target: &Target, analysis: Result<BucketAnalysis>) {
        let name = (target.group.database.clone(), target.group.table.clone());
        let table = self.tables.entry(name).or_default();
        table.buckets += 1;
        for bytes in self.unused_folders.iter().flat_map(|all| all.get(&target.id())).flatten() {
            table.unused_folders += 1;
            table.unused_folder_bytes += bytes;
        }
        match analysis {
            Ok(BucketAnalysis { lsm, expired, .. }) => {
                table.lsm.add(&lsm);
                table.expired_bytes += expired.map_or(0, |expired| expired.bytes);
                table.is_expiry_unknown |= expired.is_none();
            }
            Err(error) => {
                table.unseen_buckets += 1;
                if table.unseen.len() < MAX_NAMED {
                    table.unseen.push(format!("{target}: {error}"));
                }
            }
        }
    }

    /// The most worthwhile first. Without a `mode`, each table is estimated for its advice.
    pub fn ranked(self, mode: Option<Mode>) -> Vec<TableInspection> {
        let are_folders_known = self.unused_folders.is_some();
        let row = |((database_name, table_name), table): ((String, String), TableSums)| {
            let lsm = table.lsm;
            let compaction_type = mode.or(lsm.advice());
            let estimate = compaction_type.map(|mode| lsm.estimate(mode)).unwrap_or_default();
            let unknown = table.is_expiry_unknown.then_some(Advice::Unknown);
            let expired_share = table.expired_bytes as f64 / lsm.stats.live_bytes.max(1) as f64;
            let is_share_known = !table.is_expiry_unknown && table.unseen_buckets < table.buckets;
            TableInspection {
                database_name,
                table_name,
                buckets: table.buckets,
                bytes: lsm.stats.live_bytes,
                files: lsm.stats.files,
                tombstones: lsm.stats.tombstones,
                tombstone_share: lsm.tombstone_share(),
                tiny_files: lsm.tiny_files,
                stale_bytes: lsm.stale_bytes,
                advice: lsm.advice().map(Advice::Run).or(unknown),
                compaction_type,
                estimated_bytes_rewritten: estimate.bytes_rewritten,
                estimated_bytes_freed: estimate.bytes_freed,
                estimated_bytes_uploaded: estimate.bytes_new,
                estimated_peak_disk: estimate.peak_disk_bytes,
                unseen_buckets: table.unseen_buckets,
                unseen: table.unseen,
                expired_share: is_share_known.then_some(expired_share.min(1.0)),
                unused_folders: are_folders_known.then_some(table.unused_folders),
                unused_folder_bytes: are_folders_known.then_some(table.unused_folder_bytes),
            }
        };
        let mut rows: Vec<TableInspection> = self.tables.into_iter().map(row).collect();
        rows.sort_by_key(|row| {
            Reverse((row.estimated_bytes_freed, row.estimated_bytes_rewritten, row.bytes))
        });
        rows
    }
}
