//! Which bucket a record is about.

use std::fmt;

use dredge_core::quoted;
use serde::{Deserialize, Serialize};

use crate::api::BucketId;
use crate::unknown::{UnknownFields, keep_unknown_fields};

/// One table, or one partition of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Group {
    pub database: String,
    pub table: String,
    pub partition: Option<String>,
    pub table_id: i64,
    pub partition_id: Option<i64>,
    /// From Fluss 1.0 on, each table and partition has one of several remote folders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_data_dir: Option<String>,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Group);

/// One bucket of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Its position in the plan, by which results name it.
    pub index: u32,
    pub group: Group,
    pub bucket: u32,
}

impl Target {
    pub fn id(&self) -> BucketId {
        BucketId(self.group.table_id, self.group.partition_id, self.bucket)
    }

    pub(crate) fn is_same_bucket(&self, other: &Self) -> bool {
        self.id() == other.id()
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
