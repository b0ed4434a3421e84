//! The buckets of an operation, fixed by id at submission.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, quoted};

const MAX_BUCKETS: usize = 1_000_000;

/// One table, or one partition of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Group {
    pub database: String,
    pub table: String,
    pub partition: Option<String>,
    pub table_id: i64,
    pub partition_id: Option<i64>,
}

/// One bucket of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Its position in the plan, by which results name it.
    pub index: u32,
    pub group: Group,
    pub bucket: u32,
}

impl Target {
    pub fn is_same_bucket(&self, other: &Self) -> bool {
        (self.bucket, &self.group) == (other.bucket, &other.group)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Group { database, table, partition, .. } = &self.group;
        write!(f, "bucket {} of {database}.{table}", self.bucket)?;
        match partition {
            Some(partition) => write!(f, ", partition {}", quoted(partition)),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Entry {
    group: Group,
    first_index: u32,
    buckets: Vec<u32>,
}

impl Plan {
    pub fn add(&mut self, group: Group, buckets: Vec<u32>) -> Result<()> {
        if self.total() as usize + buckets.len() > MAX_BUCKETS {
            return Err(Error::invalid(
                "The scope has more than 1,000,000 buckets, the limit of one operation. Compact \
                 its databases, tables or partitions one after another.",
            ));
        }
        if !buckets.is_empty() {
            self.entries.push(Entry { group, first_index: self.total(), buckets });
        }
        Ok(())
    }

    pub fn total(&self) -> u32 {
        self.entries.last().map_or(0, |last| {
            last.first_index.saturating_add(u32::try_from(last.buckets.len()).unwrap_or(u32::MAX))
        })
    }

    pub fn target(&self, index: u32) -> Option<Target> {
        let position = self.entries.partition_point(|entry| entry.first_index <= index);
        let entry = self.entries.get(position.checked_sub(1)?)?;
        let bucket = *entry.buckets.get(index.checked_sub(entry.first_index)? as usize)?;
        Some(Target { index, group: entry.group.clone(), bucket })
    }
}
