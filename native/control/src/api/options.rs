//! The `options` argument: `rate=50mb, timeout=4h`.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use dredge_core::picker::{DEFAULT_DISK_BUDGET, DEFAULT_MAX_WAIT};
use dredge_core::time::Moment;
use dredge_core::units::{format_duration, format_exact_size};
use dredge_core::{Error, Result, quoted, units};
use serde::{Deserialize, Serialize};

use super::OperationId;
use super::quotes::{QUOTES, unquote};

pub const OPTION_NAMES: [&str; 8] = [
    "rate",
    "disk-budget",
    "timeout",
    "stop-at",
    "max-wait",
    "continue",
    "request-id",
    "release-snapshots",
];
const LAYOUT_WORDS: [&str; 8] =
    ["compress", "bloom", "filter", "index", "format", "block", "layout", "rocksdb"];

const SEPARATORS: [char; 2] = [',', ';'];

const MINUTE_MS: u64 = 60_000;
const DAY_MS: u64 = 24 * 60 * MINUTE_MS;
pub(crate) const MAX_DURATION_MS: u64 = 30 * DAY_MS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// Bytes read and written per second, on each server. `None` is no limit.
    pub rate: Option<u64>,
    /// Extra bytes of disk, on each server.
    pub disk_budget: u64,
    pub timeout_ms: u64,
    pub max_wait_ms: u64,
    pub stop_at: Option<Moment>,
    /// The ended operation whose unfinished buckets this one takes.
    pub continues: Option<OperationId>,
    #[serde(default)]
    pub releases_snapshots: bool,
}

impl Default for Options {
    fn default() -> Self {
        let max_wait_ms = units::millis(DEFAULT_MAX_WAIT);
        Self {
            rate: None,
            disk_budget: DEFAULT_DISK_BUDGET,
            timeout_ms: DAY_MS,
            max_wait_ms,
            stop_at: None,
            continues: None,
            releases_snapshots: false,
        }
    }
}

impl Options {
    /// Also returns the `request-id`, which names a submission and is no part of the request.
    pub fn parse(text: &str) -> Result<(Self, Option<&str>)> {
        let mut options = Self::default();
        let mut request_id = None;
        let pairs = pairs(text)?;
        for (name, &value) in &pairs {
            match name.as_str() {
                "rate" => options.rate = units::parse_rate_limit(name, value)?,
                "disk-budget" => options.disk_budget = units::parse_size(name, value)?,
                "timeout" => options.timeout_ms = duration_ms(name, value)?,
                "stop-at" => options.stop_at = Some(Moment::parse(name, value)?),
                "max-wait" => options.max_wait_ms = duration_ms(name, value)?,
                "continue" => options.continues = Some(OperationId::parse(value)?),
                "request-id" => request_id = Some(value),
                "release-snapshots" => options.releases_snapshots = flag(name, value)?,
                _ => return Err(unknown(name)),
            }
        }
        // The default must not cut short a time that was asked for.
        if options.stop_at.is_some() && !pairs.contains_key("timeout") {
            options.timeout_ms = MAX_DURATION_MS;
        }
        Ok((options, request_id))
    }

    /// The new rate in the text of `set_compaction`.
    pub fn parse_change(text: &str) -> Result<Option<u64>> {
        let pairs = pairs(text)?;
        match (pairs.keys().find(|name| *name != "rate"), pairs.get("rate")) {
            (Some(name), _) if !OPTION_NAMES.contains(&name.as_str()) => Err(unknown(name)),
            (None, Some(value)) => units::parse_rate_limit("rate", value),
            _ => Err(Error::invalid(
                "Only the rate can change while an operation runs: give 'rate=10mb' or \
                 'rate=unlimited'. For other options, pause it, cancel it, and start another with \
                 'continue=<id>'.",
            )),
        }
    }
}

/// By name, in its one spelling.
fn pairs(text: &str) -> Result<BTreeMap<String, &str>> {
    let mut pairs = BTreeMap::new();
    let mut rest = text;
    while !rest.is_empty() {
        let pair;
        (pair, rest) = take_pair(rest);
        if pair.trim().is_empty() {
            continue;
        }
        let Some((name, value)) = pair.split_once('=') else {
            return Err(not_a_pair(pair.trim()));
        };
        let name = unquote(name).to_ascii_lowercase().replace('_', "-");
        if pairs.insert(name.clone(), unquote(value)).is_some() {
            let name = quoted(&name);
            return Err(Error::invalid(format!(
                "options: {name} is repeated. Give each option once."
            )));
        }
    }
    Ok(pairs)
}

/// Splits at the first separator that is not inside a quoted value.
fn take_pair(text: &str) -> (&str, &str) {
    let (plain, rest) = text.split_once(SEPARATORS).unwrap_or((text, ""));
    let quoted_pair = || {
        let value = text[plain.find('=')? + 1..].trim_start();
        let quote = value.chars().next().filter(|first| QUOTES.contains(first))?;
        let (_, after) = value[1..].split_once(quote)?;
        let rest = match after.trim_start() {
            "" => "",
            more => more.strip_prefix(SEPARATORS)?,
        };
        Some((&text[..text.len() - after.len()], rest))
    };
    quoted_pair().unwrap_or((plain, rest))
}

fn not_a_pair(text: &str) -> Error {
    let may_be_decimals = text.starts_with(|c: char| c.is_ascii_digit());
    Error::invalid(format!(
        "options: {} is not a name=value pair. Write them as in 'rate=50mb,timeout=4h'{}, and put \
         a value that holds ',' or ';' in quotes.",
        quoted(text),
        if may_be_decimals { ", with a point in decimal numbers" } else { "" }
    ))
}

/// The text of one option, such that [`Options::parse`] reads its value back.
pub fn format_option(name: &str, value: &str) -> Result<String> {
    if !value.contains(SEPARATORS) {
        return Ok(format!("{name}={value}"));
    }
    match QUOTES.into_iter().find(|quote| !value.contains(*quote)) {
        Some(quote) => Ok(format!("{name}={quote}{value}{quote}")),
        None => Err(Error::invalid(format!(
            "{name} is {}, which holds a separator and all three kinds of quotes. Leave one out.",
            quoted(value)
        ))),
    }
}

fn flag(name: &str, value: &str) -> Result<bool> {
    value.to_ascii_lowercase().parse().map_err(|_| {
        Error::invalid(format!("{name} must be true or false, but is {}.", quoted(value)))
    })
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

fn unknown(name: &str) -> Error {
    let typed = quoted(name);
    if LAYOUT_WORDS.iter().any(|word| name.contains(word)) {
        return Error::invalid(format!(
            "options: {typed} asks for a file layout, which comes from the servers' settings. \
             Change kv.rocksdb.* in server.yaml, restart the servers, then run MIGRATE."
        ));
    }
    let hint = OPTION_NAMES
        .iter()
        .find(|known| strsim::damerau_levenshtein(name, known) <= 2)
        .map(|known| format!(" Did you mean '{known}'?"))
        .unwrap_or_default();
    Error::invalid(format!(
        "Unknown option {typed}.{hint} The options are {}.",
        OPTION_NAMES.join(", ")
    ))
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
        )?;
        if let Some(moment) = &self.stop_at {
            write!(f, ",stop-at={moment}")?;
        }
        if let Some(id) = &self.continues {
            write!(f, ",continue={id}")?;
        }
        f.write_str(if self.releases_snapshots { ",release-snapshots=true" } else { "" })
    }
}
