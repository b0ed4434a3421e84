//! The `partition` argument, read against a table's partition keys.

use std::fmt;

use super::{some_of, unquote};
use crate::{Error, Result, quoted};

/// Fluss names a partition by joining its values with this.
const NAME_SEPARATOR: char = '$';

/// Values for the leading partition keys, in the table's order.
#[derive(Debug, PartialEq, Eq)]
pub struct PartitionFilter(Vec<(String, String)>);

impl PartitionFilter {
    /// Reads `dt=2026-01-01,region=eu`, `region=eu/dt=2026-01-01` or `2026-01-01$eu`.
    pub fn parse(text: &str, keys: &[String]) -> Result<Self> {
        if keys.is_empty() {
            return Err(Error::invalid(format!(
                "partition {} was given, but the table is not partitioned. Leave partition out.",
                quoted(text)
            )));
        }
        let values = if text.contains('=') { from_pairs(text, keys)? } else { from_name(text) };
        // A separator in a value would read as something else in the filter's own spelling.
        let is_unreadable = |value: &&str| value.is_empty() || value.contains([',', '/']);
        if values.len() > keys.len() || values.iter().any(is_unreadable) {
            return Err(malformed(text, keys));
        }
        Ok(Self(keys.iter().cloned().zip(values.into_iter().map(str::to_owned)).collect()))
    }

    pub fn matches(&self, partition_name: &str) -> bool {
        let mut actual = partition_name.split(NAME_SEPARATOR);
        self.0.iter().all(|(_, value)| actual.next() == Some(value))
    }
}

/// The one spelling that equal filters share.
impl fmt::Display for PartitionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<String> = self.0.iter().map(|(k, v)| format!("{k}={v}")).collect();
        f.write_str(&pairs.join(","))
    }
}

fn from_name(text: &str) -> Vec<&str> {
    unquote(text).split(NAME_SEPARATOR).map(str::trim).collect()
}

fn from_pairs<'a>(text: &'a str, keys: &[String]) -> Result<Vec<&'a str>> {
    // SQL writes PARTITION (dt = 'x'), and people copy that.
    let inner = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let mut values = vec![None; keys.len()];
    for pair in inner.unwrap_or(text).split([',', '/']).filter(|pair| !pair.trim().is_empty()) {
        let (key, value) = pair.split_once('=').ok_or_else(|| malformed(text, keys))?;
        let position = position_of(unquote(key), keys)?;
        if values[position].replace(unquote(value)).is_some() {
            return Err(Error::invalid(format!(
                "partition: the key {} is repeated. Give each key once.",
                quoted(&keys[position])
            )));
        }
    }
    let leading: Vec<&str> = values.iter().map_while(|value| *value).collect();
    if values.iter().flatten().count() > leading.len() {
        return Err(Error::invalid(format!(
            "partition {} leaves out the key {}. Only the last keys can be left out; in order, \
             they are {}.",
            quoted(text),
            quoted(&keys[leading.len()]),
            some_of(keys)
        )));
    }
    Ok(leading)
}

fn position_of(key: &str, keys: &[String]) -> Result<usize> {
    keys.iter().position(|known| known == key).ok_or_else(|| {
        Error::invalid(format!(
            "partition: the table has no partition key {}. Its keys are {}.",
            quoted(key),
            some_of(keys)
        ))
    })
}

fn malformed(text: &str, keys: &[String]) -> Error {
    Error::invalid(format!(
        "partition {} cannot be read. Write key=value pairs separated by commas, with the keys {}.",
        quoted(text),
        some_of(keys)
    ))
}
