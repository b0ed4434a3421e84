//! The `options` argument: `rate=50mb, timeout=4h`.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::unquote;
use crate::planner::{DEFAULT_DISK_BUDGET, DEFAULT_MAX_WAIT};
use crate::units::{self, format_duration, format_exact_size};
use crate::{Error, Result, quoted};

const NAMES: [&str; 5] = ["rate", "disk-budget", "timeout", "max-wait", "request-id"];
const LAYOUT_WORDS: [&str; 8] =
    ["compress", "bloom", "filter", "index", "format", "block", "layout", "rocksdb"];

const MINUTE_MS: u64 = 60_000;
const DAY_MS: u64 = 24 * 60 * MINUTE_MS;
const MAX_DURATION_MS: u64 = 30 * DAY_MS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// Bytes read and written per second, on each server. `None` is no limit.
    pub rate: Option<u64>,
    /// Extra bytes of disk, on each server.
    pub disk_budget: u64,
    pub timeout_ms: u64,
    pub max_wait_ms: u64,
}

impl Default for Options {
    fn default() -> Self {
        let max_wait_ms = units::millis(DEFAULT_MAX_WAIT);
        Self { rate: None, disk_budget: DEFAULT_DISK_BUDGET, timeout_ms: DAY_MS, max_wait_ms }
    }
}

impl Options {
    /// Also returns the `request-id`, which names a submission and is no part of the request.
    pub fn parse(text: &str) -> Result<(Self, Option<&str>)> {
        let mut options = Self::default();
        let mut request_id = None;
        let mut seen = BTreeSet::new();
        for pair in text.split([',', ';']).filter(|pair| !pair.trim().is_empty()) {
            let Some((typed_name, value)) = pair.split_once('=') else {
                return Err(Error::invalid(format!(
                    "options: {} is not a name=value pair. Write them as in \
                     'rate=50mb,timeout=4h', with a point in decimal numbers.",
                    quoted(pair.trim())
                )));
            };
            let name = unquote(typed_name).to_ascii_lowercase().replace('_', "-");
            let value = unquote(value);
            match name.as_str() {
                "rate" => options.rate = Some(units::parse_rate(&name, value)?),
                "disk-budget" => options.disk_budget = units::parse_size(&name, value)?,
                "timeout" => options.timeout_ms = duration_ms(&name, value)?,
                "max-wait" => options.max_wait_ms = duration_ms(&name, value)?,
                "request-id" => request_id = Some(value),
                _ => return Err(unknown(&name, typed_name.trim())),
            }
            if let Some(name) = seen.replace(name) {
                return Err(Error::invalid(format!(
                    "options: {} is repeated. Give each option once.",
                    quoted(&name)
                )));
            }
        }
        Ok((options, request_id))
    }
}

fn duration_ms(name: &str, value: &str) -> Result<u64> {
    let millis = units::millis(units::parse_duration(name, value)?);
    if millis > MAX_DURATION_MS {
        return Err(Error::invalid(format!(
            "{name} can be 30d at most, but is {}.",
            quoted(value)
        )));
    }
    Ok(millis)
}

fn unknown(name: &str, typed: &str) -> Error {
    let typed = quoted(typed);
    if LAYOUT_WORDS.iter().any(|word| name.contains(word)) {
        return Error::invalid(format!(
            "options: {typed} asks for a file layout, which comes from the servers' settings. \
             Change kv.rocksdb.* in server.yaml, restart the servers, then run MIGRATE."
        ));
    }
    let hint = NAMES
        .iter()
        .find(|known| strsim::damerau_levenshtein(name, known) <= 2)
        .map(|known| format!(" Did you mean '{known}'?"))
        .unwrap_or_default();
    Error::invalid(format!("Unknown option {typed}.{hint} The options are {}.", NAMES.join(", ")))
}

/// Text that [`Options::parse`] reads back as the same options.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(rate) = self.rate {
            write!(f, "rate={},", format_exact_size(rate))?;
        }
        write!(
            f,
            "disk-budget={},timeout={},max-wait={}",
            format_exact_size(self.disk_budget),
            format_duration(Duration::from_millis(self.timeout_ms)),
            format_duration(Duration::from_millis(self.max_wait_ms))
        )
    }
}
