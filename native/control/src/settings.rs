//! The `dredge.*` settings of a server.

use std::collections::{BTreeMap, BTreeSet};

use dredge_core::units::{millis, parse_duration, parse_rate_limit, parse_share, parse_size};
use dredge_core::window::Window;
use dredge_core::{Error, Result, quoted};
use serde::Deserialize;

use crate::api::{Share, TablePattern};
use crate::rules::cleanup::Retention;
use crate::rules::schedule::AutoSettings;

const MAX_TASK_THREADS: u32 = 64;
const DAY_MS: u64 = 24 * 3_600_000;

pub const NAMES: [&str; 17] = [
    "dredge.task-threads",
    "dredge.control-interval",
    "dredge.retention.time",
    "dredge.retention.erasure-time",
    "dredge.retention.operations",
    "dredge.cleanup-interval",
    "dredge.storage",
    "dredge.native-dir",
    "dredge.auto.interval",
    "dredge.auto.threshold",
    "dredge.auto.min-gain",
    "dredge.auto.max-buckets",
    "dredge.auto.timeout",
    "dredge.auto.rate",
    "dredge.auto.window",
    "dredge.auto.include",
    "dredge.auto.exclude",
];

/// One `dredge.*` key. Where Fluss's own parsers can read its text, their reading stands.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Setting {
    pub text: String,
    pub bytes: Option<u64>,
    pub millis: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServerSettings {
    /// Threads start only when a bucket needs one, so "one for each bucket" is the maximum.
    pub task_threads: u32,
    pub control_interval_ms: u64,
    pub retention: Retention,
    pub cleanup_interval_ms: u64,
    pub always_uses_fluss_storage: bool,
    pub auto: AutoSettings,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            task_threads: 1,
            control_interval_ms: 1000,
            retention: Retention {
                time_ms: 7 * DAY_MS,
                erasure_time_ms: 90 * DAY_MS,
                operations: 1000,
            },
            cleanup_interval_ms: 10 * 60_000,
            always_uses_fluss_storage: false,
            auto: AutoSettings::default(),
        }
    }
}

impl ServerSettings {
    pub fn parse(given: &BTreeMap<String, Setting>) -> Result<Self> {
        let mut settings = Self::default();
        for (name, setting) in given {
            let value = &setting.text;
            let bytes = setting.bytes.filter(|bytes| *bytes > 0);
            match name.as_str() {
                "dredge.task-threads" => settings.task_threads = task_threads(name, value)?,
                "dredge.control-interval" => {
                    settings.control_interval_ms = duration_ms(name, setting, "50ms", "1min")?;
                }
                "dredge.retention.time" => {
                    settings.retention.time_ms = duration_ms(name, setting, "1s", "365d")?;
                }
                "dredge.retention.erasure-time" => {
                    settings.retention.erasure_time_ms = duration_ms(name, setting, "1s", "3650d")?;
                }
                "dredge.retention.operations" => {
                    settings.retention.operations = up_to_1000(name, value)?;
                }
                "dredge.cleanup-interval" => {
                    settings.cleanup_interval_ms = duration_ms(name, setting, "1s", "1d")?;
                }
                "dredge.storage" => {
                    settings.always_uses_fluss_storage = match &*value.trim().to_ascii_lowercase() {
                        "auto" => false,
                        "fluss" => true,
                        _ => return Err(out_of_range(name, value, "auto or fluss")),
                    };
                }
                // Java reads this one, to load the library.
                "dredge.native-dir" => {}
                "dredge.auto.interval" => {
                    settings.auto.interval_ms = Some(duration_ms(name, setting, "1s", "30d")?);
                }
                "dredge.auto.threshold" => settings.auto.choice.threshold = share(name, value)?,
                "dredge.auto.min-gain" => {
                    settings.auto.choice.min_gain_bytes =
                        bytes.map_or_else(|| parse_size(name, value), Ok)?;
                }
                "dredge.auto.max-buckets" => {
                    settings.auto.choice.max_buckets = up_to_1000(name, value)?
                }
                "dredge.auto.timeout" => {
                    settings.auto.timeout_ms = duration_ms(name, setting, "1s", "30d")?
                }
                "dredge.auto.rate" if bytes.is_some() => settings.auto.rate = bytes,
                "dredge.auto.rate" => settings.auto.rate = parse_rate_limit(name, value)?,
                "dredge.auto.window" => settings.auto.window = Some(Window::parse(name, value)?),
                "dredge.auto.include" => {
                    settings.auto.tables.included = table_patterns(name, value)?
                }
                "dredge.auto.exclude" => {
                    settings.auto.tables.excluded = table_patterns(name, value)?
                }
                _ => {
                    return Err(Error::invalid(format!(
                        "Unknown setting {}. Dredge's settings are {}.",
                        quoted(name),
                        NAMES.join(", ")
                    )));
                }
            }
        }
        Ok(settings)
    }
}

fn task_threads(name: &str, value: &str) -> Result<u32> {
    match (value.trim(), value.trim().parse()) {
        ("-1", _) => Ok(MAX_TASK_THREADS),
        (_, Ok(threads @ 1..=MAX_TASK_THREADS)) => Ok(threads),
        _ => Err(out_of_range(name, value, "1 to 64, or -1 for a thread for each bucket")),
    }
}

fn up_to_1000(name: &str, value: &str) -> Result<usize> {
    match value.trim().parse() {
        Ok(count @ 1..=1000) => Ok(count),
        _ => Err(out_of_range(name, value, "1 to 1000")),
    }
}

fn share(name: &str, value: &str) -> Result<Share> {
    (parse_share(value).filter(|share| *share >= 0.01).map(Share::new))
        .ok_or_else(|| out_of_range(name, value, "1% to 100%, or 0.01 to 1"))
}

fn table_patterns(name: &str, value: &str) -> Result<BTreeSet<TablePattern>> {
    let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
    let patterns: Result<BTreeSet<_>> = items.map(|item| TablePattern::parse(None, item)).collect();
    (patterns.ok().filter(|patterns| !patterns.is_empty()))
        .ok_or_else(|| out_of_range(name, value, "a list of tables, such as shop.orders,logs.*"))
}

fn duration_ms(name: &str, setting: &Setting, least: &str, most: &str) -> Result<u64> {
    let read = |text| parse_duration(name, text).map(millis);
    let duration = setting.millis.map_or_else(|| read(&setting.text), Ok)?;
    if !(read(least)?..=read(most)?).contains(&duration) {
        return Err(out_of_range(name, &setting.text, &format!("{least} to {most}")));
    }
    Ok(duration)
}

fn out_of_range(name: &str, value: &str, range: &str) -> Error {
    Error::invalid(format!("{name} must be {range}, but is {}.", quoted(value)))
}
