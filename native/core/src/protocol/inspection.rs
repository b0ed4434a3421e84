//! Surveys of buckets, added up by table and ranked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Target;
use crate::planner::Survey;
use crate::{Mode, Result};

/// How many of a table's unseen buckets are named. All are counted.
const MAX_NAMED: usize = 20;

/// What a bucket's leader sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub survey: Survey,
    /// It moves with every write.
    pub log_offset: i64,
    pub snapshot_bytes: u64,
    pub has_unflushed_rows: bool,
}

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
    pub advice: Option<Mode>,
    /// The mode that the estimates are for.
    pub compaction_type: Option<Mode>,
    pub estimated_bytes_rewritten: u64,
    pub estimated_bytes_freed: u64,
    pub estimated_bytes_uploaded: u64,
    pub estimated_peak_disk: u64,
    pub unseen_buckets: u32,
    pub unseen: Vec<String>,
}

#[derive(Default)]
pub struct Inspection {
    tables: BTreeMap<(String, String), Table>,
}

#[derive(Default)]
struct Table {
    buckets: u32,
    survey: Survey,
    unseen_buckets: u32,
    unseen: Vec<String>,
}

impl Inspection {
    /// An error's message says why the bucket was not seen.
    pub fn add(&mut self, target: &Target, sighting: Result<Sighting>) {
        let name = (target.group.database.clone(), target.group.table.clone());
        let table = self.tables.entry(name).or_default();
        table.buckets += 1;
        match sighting {
            Ok(sighting) => table.survey.add(&sighting.survey),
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
        let row = |((database_name, table_name), table): ((String, String), Table)| {
            let survey = table.survey;
            let compaction_type = mode.or(survey.advice());
            let estimate = compaction_type.map(|mode| survey.estimate(mode)).unwrap_or_default();
            TableInspection {
                database_name,
                table_name,
                buckets: table.buckets,
                bytes: survey.census.live_bytes,
                files: survey.census.files,
                tombstones: survey.census.tombstones,
                tombstone_share: survey.tombstone_share(),
                tiny_files: survey.tiny_files,
                stale_bytes: survey.stale_bytes,
                advice: survey.advice(),
                compaction_type,
                estimated_bytes_rewritten: estimate.bytes_rewritten,
                estimated_bytes_freed: estimate.bytes_freed,
                estimated_bytes_uploaded: estimate.bytes_new,
                estimated_peak_disk: estimate.peak_disk_bytes,
                unseen_buckets: table.unseen_buckets,
                unseen: table.unseen,
            }
        };
        let mut rows: Vec<TableInspection> = self.tables.into_iter().map(row).collect();
        rows.sort_by_key(|row| {
            Reverse((row.estimated_bytes_freed, row.estimated_bytes_rewritten, row.bytes))
        });
        rows
    }
}
