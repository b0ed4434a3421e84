//! Analyses of buckets, added up by table, partition, bucket or server, and ranked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dredge_core::picker::LsmAnalysis;
use dredge_core::time::Millis;
use dredge_core::{Error, Mode, Result};

use super::selection::Sighting;
use crate::api::{
    Advice, BucketAnalysis, BucketId, BucketNumber, Grouping, ServerId, TableInspection,
};
use crate::records::Target;

/// How many of a row's unseen buckets are named. All are counted.
const MAX_NAMED: usize = 20;
/// A reply of this many is about 6 MB. It does not bind the rows of tables.
const MAX_ROWS: usize = 10_000;

#[derive(Default)]
pub struct ClusterInspection {
    grouping: Grouping,
    rows: BTreeMap<RowKey, Sums>,
    /// Where each bucket has unused folders, and their sizes. `None` if some server could not tell.
    unused_folders: Option<BTreeMap<BucketId, Vec<(ServerId, u64)>>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    database: String,
    table: String,
    partition: Option<String>,
    bucket: Option<BucketNumber>,
    server: Option<ServerId>,
}

#[derive(Default)]
struct Sums {
    buckets: u32,
    lsm: LsmAnalysis,
    expired_bytes: u64,
    is_expiry_unknown: bool,
    last_write: Millis,
    is_last_write_unknown: bool,
    worthwhile_buckets: u32,
    worthwhile_bytes_freed: u64,
    unseen_buckets: u32,
    unseen: Vec<String>,
    unused_folders: u64,
    unused_folder_bytes: u64,
}

impl ClusterInspection {
    pub fn new(
        grouping: Grouping,
        unused_folders: Option<BTreeMap<ServerId, Vec<(BucketId, u64)>>>,
    ) -> Self {
        let by_bucket = |servers: BTreeMap<ServerId, Vec<(BucketId, u64)>>| {
            let mut sizes = BTreeMap::<_, Vec<_>>::new();
            for (server, folders) in servers {
                for (bucket, bytes) in folders {
                    sizes.entry(bucket).or_default().push((server, bytes));
                }
            }
            sizes
        };
        Self { grouping, rows: BTreeMap::new(), unused_folders: unused_folders.map(by_bucket) }
    }

    pub fn add(&mut self, Sighting { target, leader, analysis }: Sighting) {
        let unused = self.unused_folders.as_mut().and_then(|all| all.remove(&target.id()));
        for (server, bytes) in unused.unwrap_or_default() {
            let owner = if self.grouping == Grouping::Server { Some(server) } else { leader };
            let row = self.row(&target, owner);
            row.unused_folders += 1;
            row.unused_folder_bytes += bytes;
        }
        let row = self.row(&target, leader);
        row.buckets += 1;
        match analysis {
            Ok(analysis) => row.add(&analysis),
            Err(error) => {
                row.unseen_buckets += 1;
                if row.unseen.len() < MAX_NAMED {
                    row.unseen.push(format!("{target}: {error}"));
                }
            }
        }
    }

    /// The most worthwhile first. Without a `mode`, each row is estimated for its advice.
    pub fn ranked(self, mode: Option<Mode>) -> Result<Vec<TableInspection>> {
        if self.rows.len() > MAX_ROWS && self.grouping != Grouping::Table {
            return Err(Error::invalid(format!(
                "That would be {} rows, and an inspection gives 10,000 at most. Choose fewer \
                 buckets, for example with min-gain, or list them by table.",
                self.rows.len()
            )));
        }
        let are_folders_known = self.unused_folders.is_some();
        let rows = self.rows.into_iter();
        let mut rows: Vec<TableInspection> =
            rows.map(|(key, sums)| sums.into_row(key, mode, are_folders_known)).collect();
        rows.sort_by_key(|row| {
            Reverse((row.estimated_bytes_freed, row.estimated_bytes_rewritten, row.bytes))
        });
        Ok(rows)
    }

    fn row(
        &mut self,
        Target { group, bucket, .. }: &Target,
        server: Option<ServerId>,
    ) -> &mut Sums {
        let by = self.grouping;
        let name = |name: &str| if by == Grouping::Server { "*" } else { name }.to_owned();
        let key = RowKey {
            database: name(&group.database),
            table: name(&group.table),
            partition: (group.partition.clone())
                .filter(|_| matches!(by, Grouping::Partition | Grouping::Bucket)),
            bucket: (by == Grouping::Bucket).then_some(*bucket),
            server: server.filter(|_| matches!(by, Grouping::Bucket | Grouping::Server)),
        };
        self.rows.entry(key).or_default()
    }
}

impl Sums {
    fn add(&mut self, BucketAnalysis { lsm, expired, last_write, .. }: &BucketAnalysis) {
        self.lsm.add(lsm);
        self.expired_bytes += expired.map_or(0, |expired| expired.bytes);
        self.is_expiry_unknown |= expired.is_none();
        self.last_write = self.last_write.max(last_write.unwrap_or(0));
        self.is_last_write_unknown |= last_write.is_none();
        if lsm.advice() == Some(Mode::Reclaim) {
            self.worthwhile_buckets += 1;
            self.worthwhile_bytes_freed += lsm.reclaim.bytes_freed;
        }
    }

    fn into_row(self, key: RowKey, mode: Option<Mode>, are_folders_known: bool) -> TableInspection {
        let lsm = self.lsm;
        let compaction_type = mode.or(lsm.advice());
        let estimate = compaction_type.map(|mode| lsm.estimate(mode)).unwrap_or_default();
        let unknown = self.is_expiry_unknown.then_some(Advice::Unknown);
        let expired_share = self.expired_bytes as f64 / lsm.stats.live_bytes.max(1) as f64;
        let is_share_known = !self.is_expiry_unknown && self.unseen_buckets < self.buckets;
        let is_write_known = !self.is_last_write_unknown && self.unseen_buckets == 0;
        TableInspection {
            database_name: key.database,
            table_name: key.table,
            buckets: self.buckets,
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
            unseen_buckets: self.unseen_buckets,
            unseen: self.unseen,
            expired_share: is_share_known.then_some(expired_share.min(1.0)),
            unused_folders: are_folders_known.then_some(self.unused_folders),
            unused_folder_bytes: are_folders_known.then_some(self.unused_folder_bytes),
            partition_name: key.partition,
            bucket: key.bucket,
            server_id: key.server,
            last_write_time: Some(self.last_write).filter(|time| is_write_known && *time > 0),
            worthwhile_buckets: self.worthwhile_buckets,
            worthwhile_bytes_freed: self.worthwhile_bytes_freed,
        }
    }
}
