//! Fluss's own metadata in ZooKeeper. This file reads tables and partitions.

mod buckets;
mod scope;
mod servers;

use std::collections::BTreeMap;

use dredge_control::api::ServerId;
use dredge_control::records::Group;
use dredge_core::{Error, Result, quoted};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::zookeeper::ZkConnection;

pub use buckets::SnapshotNode;

const DATABASES: &str = "metadata/databases";
/// Fluss 1.0 keeps lake history under this name. It has no state to compact.
const HISTORICAL_PARTITION: &str = "__historical__";
const TIME_ZONE: &str = "table.auto-partition.time-zone";

#[derive(Deserialize)]
struct TableNode {
    table_id: i64,
    #[serde(default)]
    partition_key: Vec<String>,
    #[serde(default)]
    bucket_count: u64,
    #[serde(default)]
    properties: BTreeMap<String, String>,
    remote_data_dir: Option<String>,
}

#[derive(Deserialize)]
struct SchemaNode {
    #[serde(default)]
    primary_key: Vec<String>,
    #[serde(default)]
    auto_increment_column: Vec<String>,
}

#[derive(Deserialize)]
struct PartitionNode {
    table_id: i64,
    partition_id: i64,
    remote_data_dir: Option<String>,
}

#[derive(Deserialize)]
struct AssignmentNode {
    buckets: BTreeMap<u32, Vec<ServerId>>,
}

struct FlussTable {
    /// The table as a whole, with no partition.
    group: Group,
    partition_keys: Vec<String>,
    has_primary_key: bool,
    has_auto_increment: bool,
    /// In each partition.
    buckets: u64,
    time_zone: Option<String>,
}

pub struct Catalog<'a>(pub &'a ZkConnection);

impl Catalog<'_> {
    /// The servers that should have each bucket of the group. None, if it was dropped.
    pub async fn replicas(&self, group: &Group) -> Result<BTreeMap<u32, Vec<ServerId>>> {
        let node = self.json::<AssignmentNode>(&assignment_path(group)).await?;
        Ok(node.map(|node| node.buckets).unwrap_or_default())
    }

    async fn partition_names(&self, table: &FlussTable) -> Result<Vec<String>> {
        if table.partition_keys.is_empty() {
            return Ok(Vec::new());
        }
        let path = table_path(&table.group.database, &table.group.table);
        let mut names = self.0.children(&format!("{path}/partitions")).await?;
        names.retain(|name| name != HISTORICAL_PARTITION);
        Ok(names)
    }

    async fn table(&self, database: &str, name: &str) -> Result<Option<FlussTable>> {
        let path = table_path(database, name);
        let Some(node) = self.json::<TableNode>(&path).await? else { return Ok(None) };
        // The primary key and the auto-increment column never change, so any schema will do.
        let Some(id) = self.0.children(&format!("{path}/schemas")).await?.pop() else {
            return Ok(None);
        };
        let schema = self.json::<SchemaNode>(&format!("{path}/schemas/{id}")).await?;
        Ok(schema.map(|schema| FlussTable {
            group: Group {
                database: database.to_owned(),
                table: name.to_owned(),
                table_id: node.table_id,
                remote_data_dir: node.remote_data_dir,
                ..Group::default()
            },
            partition_keys: node.partition_key,
            buckets: node.bucket_count,
            time_zone: node.properties.get(TIME_ZONE).cloned(),
            has_primary_key: !schema.primary_key.is_empty(),
            has_auto_increment: !schema.auto_increment_column.is_empty(),
        }))
    }

    async fn partition(&self, table: &FlussTable, name: &str) -> Result<Option<(Group, Vec<u32>)>> {
        let group = table.group.clone();
        let path = format!("{}/partitions/{name}", table_path(&group.database, &group.table));
        match self.json::<PartitionNode>(&path).await? {
            Some(node) if node.table_id == group.table_id => {
                let partition = Some(name.to_owned());
                let partition_id = Some(node.partition_id);
                let remote_data_dir = node.remote_data_dir;
                self.with_buckets(Group { partition, partition_id, remote_data_dir, ..group }).await
            }
            _ => Ok(None),
        }
    }

    async fn with_buckets(&self, group: Group) -> Result<Option<(Group, Vec<u32>)>> {
        let node = self.json::<AssignmentNode>(&assignment_path(&group)).await?;
        Ok(node.map(|node| (group, node.buckets.into_keys().collect())))
    }

    /// `None` for a node that is missing, or that Fluss has created and not yet filled.
    async fn json<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let entry = self.0.get(path).await?.filter(|entry| entry.bytes.starts_with(b"{"));
        entry.map(|entry| serde_json::from_slice(&entry.bytes)).transpose().map_err(|cause| {
            Error::unsupported(format!(
                "Dredge cannot read Fluss's ZooKeeper node {}: {}. Use a Dredge version that \
                     supports this Fluss version.",
                quoted(path),
                quoted(&cause.to_string())
            ))
        })
    }
}

fn table_path(database: &str, table: &str) -> String {
    format!("{DATABASES}/{database}/tables/{table}")
}

fn assignment_path(group: &Group) -> String {
    match group.partition_id {
        Some(id) => format!("tabletservers/partitions/{id}"),
        None => format!("tabletservers/tables/{}", group.table_id),
    }
}
