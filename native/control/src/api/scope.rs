//! The `database`, `table` and `partition` arguments.

use std::fmt;

use dredge_core::{Error, Result, quoted};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::quotes::unquote;
use super::tables::{ALL, name};
use super::{PartitionFilter, Resource, TableList, TablePattern};

/// Of `table`, and of `partition`. Both are stored in ZooKeeper with each operation.
const MAX_SELECTOR_BYTES: usize = 4096;

/// Database and table names here are valid Fluss names, and so are safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Scope {
    Cluster,
    Database { database: String },
    Table { database: String, table: String, partition: Option<String> },
    // Only what none of the others can say, since it needs revision 4.
    Tables { tables: TableList, partition: Option<String> },
}

impl Scope {
    pub fn parse(
        database: Option<&str>,
        table: Option<&str>,
        partition: Option<&str>,
    ) -> Result<Self> {
        let database = given("database", database)?.map(unquote);
        // Flink 1.18 can neither leave an argument out nor pass a NULL.
        let is_narrowing = |text: &&str| unquote(text) != ALL;
        let table = given("table", table)?.filter(is_narrowing);
        let partition = given("partition", partition)?.filter(is_narrowing);
        let tables = match (database, table) {
            (None, None) => {
                return Err(Error::invalid(
                    "No scope was given. Name a `table`, or a `database`, or the whole cluster \
                     with `database` => '*'.",
                ));
            }
            (Some(ALL), None) => TableList::of(TablePattern::new(ALL, ALL)),
            (Some(database), None) => {
                TableList::of(TablePattern::new(&name("database", database, false)?, ALL))
            }
            (database, Some(table)) => TableList::parse(database, table)?,
        };
        Self::simplest(tables, partition)
    }

    pub fn simplest(tables: TableList, partition: Option<&str>) -> Result<Self> {
        let only = tables.included.iter().exactly_one().ok().filter(|_| tables.excluded.is_empty());
        Ok(match only.cloned() {
            Some(only) if only.is_exact() => Self::Table {
                database: only.database,
                table: only.table,
                partition: partition.map(str::to_owned),
            },
            Some(only) if only.table == ALL && only.database == ALL && partition.is_none() => {
                Self::Cluster
            }
            Some(TablePattern { database, table })
                if table == ALL && !database.contains(ALL) && partition.is_none() =>
            {
                Self::Database { database }
            }
            _ => {
                let filter = partition.map(PartitionFilter::parse_for_any_table).transpose()?;
                Self::Tables { tables, partition: filter.map(|filter| filter.to_string()) }
            }
        })
    }

    pub fn tables(&self) -> TableList {
        match self {
            Self::Cluster => TableList::of(TablePattern::new(ALL, ALL)),
            Self::Database { database } => TableList::of(TablePattern::new(database, ALL)),
            Self::Table { database, table, .. } => {
                TableList::of(TablePattern::new(database, table))
            }
            Self::Tables { tables, .. } => tables.clone(),
        }
    }

    pub fn partition(&self) -> Option<&str> {
        match self {
            Self::Cluster | Self::Database { .. } => None,
            Self::Table { partition, .. } | Self::Tables { partition, .. } => partition.as_deref(),
        }
    }

    /// What a caller needs a right on.
    pub fn resources(&self) -> Vec<Resource> {
        self.tables().included.iter().map(TablePattern::resource).collect()
    }

    /// Whether `allows` holds for each of those. It is not asked again after a refusal.
    pub fn is_allowed(&self, allows: impl Fn(&Resource) -> Result<bool>) -> Result<bool> {
        self.resources().iter().try_fold(true, |so_far, it| Ok(so_far && allows(it)?))
    }

    /// The `database_name` and `table_name` columns.
    pub fn names(&self) -> (String, Option<String>) {
        let databases = self.resources().into_iter().map(|resource| resource.database);
        let database = databases.dedup().exactly_one().ok().flatten();
        let table = match self {
            Self::Cluster | Self::Database { .. } => None,
            Self::Table { table, .. } => Some(table.clone()),
            Self::Tables { tables, .. } => Some(tables.to_string()),
        };
        (database.unwrap_or_else(|| ALL.to_owned()), table)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(partition) = self.partition() {
            write!(f, "partition {} of ", quoted(partition))?;
        }
        match self {
            Self::Cluster => write!(f, "the cluster"),
            Self::Database { database } => write!(f, "database '{database}'"),
            Self::Table { database, table, .. } => write!(f, "table '{database}.{table}'"),
            Self::Tables { tables, .. } => write!(f, "tables {}", quoted(&tables.to_string())),
        }
    }
}

/// An empty argument is most often a script's unset variable. Ignoring it would widen the scope.
fn given<'a>(argument: &str, text: Option<&'a str>) -> Result<Option<&'a str>> {
    match text.map(str::trim) {
        Some("") => Err(Error::invalid(format!(
            "{argument} is empty or NULL. Give it a value, or leave it out."
        ))),
        Some(text) if text.len() > MAX_SELECTOR_BYTES => Err(Error::invalid(format!(
            "{argument} has {} bytes, and can have {MAX_SELECTOR_BYTES}. Shorten it with * or \
             with a comparison.",
            text.len()
        ))),
        text => Ok(text),
    }
}
