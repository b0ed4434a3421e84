//! Fluss's own metadata in ZooKeeper. This file finds the buckets of a scope.

mod buckets;
mod servers;

use std::collections::BTreeMap;

use dredge_control::api::{PartitionFilter, Scope, ServerId, some_of};
use dredge_control::records::{Group, Plan};
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::zookeeper::ZkConnection;

pub use buckets::SnapshotNode;

const DATABASES: &str = "metadata/databases";
/// Fluss 1.0 keeps lake history under this name. It has no state to compact.
const HISTORICAL_PARTITION: &str = "__historical__";
/// Partitions are read in batches, so that a scope beyond the limit is refused early.
const GROUP_BATCH: usize = 256;

#[derive(Deserialize)]
struct TableNode {
    table_id: i64,
    #[serde(default)]
    partition_key: Vec<String>,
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
}

impl FlussTable {
    fn filter(&self, partition: &Option<String>) -> Result<Option<PartitionFilter>> {
        partition
            .as_deref()
            .map(|text| PartitionFilter::parse(text, &self.partition_keys))
            .transpose()
    }
}

pub struct Catalog<'a>(pub &'a ZkConnection);

impl Catalog<'_> {
    /// The scope in its one spelling. Fails if its database or table does not exist.
    pub async fn canonicalize(&self, scope: &Scope) -> Result<Scope> {
        match scope {
            Scope::Cluster => Ok(scope.clone()),
            Scope::Database { database } => {
                self.require_database(database).await.map(|()| scope.clone())
            }
            Scope::Table { database, table, partition } => {
                let filter = self.require_table(database, table).await?.filter(partition)?;
                let partition = filter.map(|filter| filter.to_string());
                Ok(Scope::Table { database: database.clone(), table: table.clone(), partition })
            }
        }
    }

    /// The servers that should have each bucket of the group. None, if it was dropped.
    pub async fn replicas(&self, group: &Group) -> Result<BTreeMap<u32, Vec<ServerId>>> {
        let node = self.json::<AssignmentNode>(&assignment_path(group)).await?;
        Ok(node.map(|node| node.buckets).unwrap_or_default())
    }

    /// The scope's primary-key buckets. Fails if it has none.
    pub async fn plan(&self, scope: &Scope) -> Result<Plan> {
        let mut plan = Plan::default();
        match scope {
            Scope::Cluster => {
                for database in self.0.children(DATABASES).await? {
                    self.add_database(&mut plan, &database).await?;
                }
            }
            Scope::Database { database } => self.add_database(&mut plan, database).await?,
            Scope::Table { database, table, partition } => {
                let table = self.require_table(database, table).await?;
                self.add_table(&mut plan, &table, table.filter(partition)?.as_ref()).await?;
            }
        }
        if plan.total() == 0 {
            return Err(Error::invalid(format!(
                "There is no primary-key bucket in {scope}, so nothing to compact. Name a scope \
                 that has a primary-key table, with a partition if it is partitioned."
            )));
        }
        Ok(plan)
    }

    async fn require_database(&self, database: &str) -> Result<()> {
        match self.0.get(&format!("{DATABASES}/{database}")).await? {
            Some(_) => Ok(()),
            None => Err(not_found(format!(
                "database '{database}' does not exist. Names are case-sensitive; SHOW DATABASES \
                 lists them."
            ))),
        }
    }

    async fn require_table(&self, database: &str, name: &str) -> Result<FlussTable> {
        self.require_database(database).await?;
        match self.table(database, name).await? {
            Some(table) if table.has_primary_key => Ok(table),
            Some(_) => Err(Error::invalid(format!(
                "table '{database}.{name}' is a log table, which has no RocksDB state to compact. \
                 Name a table with a primary key."
            ))),
            None => Err(not_found(format!(
                "table '{database}.{name}' does not exist. Names are case-sensitive; SHOW TABLES \
                 lists them."
            ))),
        }
    }

    async fn add_database(&self, plan: &mut Plan, database: &str) -> Result<()> {
        let names = self.0.children(&format!("{DATABASES}/{database}/tables")).await?;
        let reads: Vec<_> = names.iter().map(|name| self.table(database, name)).collect();
        for table in ZkConnection::all(reads).await?.into_iter().flatten() {
            if table.has_primary_key {
                self.add_table(plan, &table, None).await?;
            }
        }
        Ok(())
    }

    async fn add_table(
        &self,
        plan: &mut Plan,
        table: &FlussTable,
        filter: Option<&PartitionFilter>,
    ) -> Result<()> {
        let Group { database, table: name, .. } = &table.group;
        if table.partition_keys.is_empty() {
            return add(plan, [self.with_buckets(table.group.clone()).await?]);
        }
        let mut all =
            self.0.children(&format!("{}/partitions", table_path(database, name))).await?;
        all.retain(|partition| partition != HISTORICAL_PARTITION);
        let chosen: Vec<&String> =
            all.iter().filter(|name| filter.is_none_or(|filter| filter.matches(name))).collect();
        if let Some(filter) = filter.filter(|_| chosen.is_empty()) {
            return Err(not_found(format!(
                "partition {} does not exist in table '{database}.{name}'. Its partitions are {}.",
                quoted(&filter.to_string()),
                some_of(&all)
            )));
        }
        for batch in chosen.chunks(GROUP_BATCH) {
            let reads: Vec<_> = batch.iter().map(|name| self.partition(table, name)).collect();
            add(plan, ZkConnection::all(reads).await?)?;
        }
        Ok(())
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

/// Groups that were dropped while we read are `None`.
fn add(plan: &mut Plan, groups: impl IntoIterator<Item = Option<(Group, Vec<u32>)>>) -> Result<()> {
    groups.into_iter().flatten().try_for_each(|(group, buckets)| plan.add(group, buckets))
}

fn not_found(message: String) -> Error {
    Error::new(ErrorCode::ScopeNotFound, message)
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
