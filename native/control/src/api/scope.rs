//! The `database`, `table` and `partition` arguments.

use std::fmt;

use dredge_core::{Error, Result, quoted};
use serde::{Deserialize, Serialize};

use super::quotes::{QUOTES, unquote};

/// Database and table names here are valid Fluss names, and so are safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Scope {
    Cluster,
    Database { database: String },
    Table { database: String, table: String, partition: Option<String> },
}

impl Scope {
    pub fn parse(
        database: Option<&str>,
        table: Option<&str>,
        partition: Option<&str>,
    ) -> Result<Self> {
        let database = given("database", database)?.map(unquote);
        // Flink 1.18 can neither leave an argument out nor pass a NULL.
        let is_narrowing = |text: &&str| unquote(text) != "*";
        let table = given("table", table)?.filter(is_narrowing);
        let partition = given("partition", partition)?.filter(is_narrowing);
        match (database, table, partition) {
            (_, None, Some(_)) => {
                Err(Error::invalid("partition needs a table. Give table too, as 'database.table'."))
            }
            (None, None, None) => Err(Error::invalid(
                "No scope was given. Name a `table`, or a `database`, or the whole cluster with \
                 `database` => '*'.",
            )),
            (Some("*"), None, None) => Ok(Self::Cluster),
            (Some("*"), Some(table), _) => Err(Error::invalid(format!(
                "database '*' is the whole cluster, which contradicts table {}. Give one of them.",
                quoted(table)
            ))),
            (Some(database), None, None) => {
                Ok(Self::Database { database: name("database", database)? })
            }
            (database, Some(table), partition) => {
                let (database, table) = table_path(database, table)?;
                Ok(Self::Table { database, table, partition: partition.map(str::to_owned) })
            }
        }
    }

    /// The `database_name`, `table_name` and `partition_name` columns.
    pub fn names(&self) -> (&str, Option<&str>, Option<&str>) {
        match self {
            Self::Cluster => ("*", None, None),
            Self::Database { database } => (database, None, None),
            Self::Table { database, table, partition } => {
                (database, Some(table), partition.as_deref())
            }
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.names() {
            ("*", ..) => write!(f, "the cluster"),
            (database, None, _) => write!(f, "database '{database}'"),
            (database, Some(table), None) => write!(f, "table '{database}.{table}'"),
            (database, Some(table), Some(partition)) => {
                write!(f, "partition {} of table '{database}.{table}'", quoted(partition))
            }
        }
    }
}

/// An empty argument is most often a script's unset variable. Ignoring it would widen the scope.
fn given<'a>(argument: &str, text: Option<&'a str>) -> Result<Option<&'a str>> {
    match text.map(str::trim) {
        Some("") => Err(Error::invalid(format!(
            "{argument} is empty or NULL. Give it a value, or leave it out."
        ))),
        text => Ok(text),
    }
}

fn table_path(database: Option<&str>, text: &str) -> Result<(String, String)> {
    // No Fluss name has a dot, so one pair of quotes around the whole path can only mean the path.
    let whole = unquote(text);
    let path = if whole.contains(QUOTES) { text } else { whole };
    let parts: Vec<&str> = path.split('.').map(unquote).collect();
    let (database, table) = match (database, parts.as_slice()) {
        (_, [.., "*"]) => {
            return Err(Error::invalid(
                "A table's name cannot be '*'. For all tables of a database, give only the \
                 database.",
            ));
        }
        (Some(database), [table]) => (database, *table),
        (Some(database), [other, _]) if database != *other => {
            return Err(Error::invalid(format!(
                "database {} contradicts table {}. Give the database once.",
                quoted(database),
                quoted(text)
            )));
        }
        (_, [database, table]) => (*database, *table),
        (None, [_]) => {
            return Err(Error::invalid(format!(
                "table {} has no database. Write 'database.table', or give the database too.",
                quoted(text)
            )));
        }
        _ => {
            return Err(Error::invalid(format!(
                "table {} has too many parts. Write 'database.table', without the catalog.",
                quoted(text)
            )));
        }
    };
    Ok((name("database", database)?, name("table", table)?))
}

fn name(argument: &str, text: &str) -> Result<String> {
    const MAX_LENGTH: usize = 200;
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if (1..=MAX_LENGTH).contains(&text.len()) && text.chars().all(allowed) {
        return Ok(text.to_owned());
    }
    Err(Error::invalid(format!(
        "{argument} {} is not a Fluss name. Use 1 to {MAX_LENGTH} letters, digits, '_' and '-'.",
        quoted(text)
    )))
}
