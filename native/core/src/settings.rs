//! The `dredge.*` settings of a server.

use std::collections::BTreeMap;

use crate::protocol::cleanup::Retention;
use crate::units::{millis, parse_duration};
use crate::{Error, Result, quoted};

pub const MAX_TASK_THREADS: u32 = 64;

pub const NAMES: [&str; 7] = [
    "dredge.task-threads",
    "dredge.control-interval",
    "dredge.retention.time",
    "dredge.retention.operations",
    "dredge.cleanup-interval",
    "dredge.storage",
    "dredge.native-dir",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Threads start only when a bucket needs one, so "one for each bucket" is the maximum.
    pub task_threads: u32,
    pub control_interval_ms: u64,
    pub retention: Retention,
    pub cleanup_interval_ms: u64,
    pub always_uses_fluss_storage: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            task_threads: 1,
            control_interval_ms: 1000,
            retention: Retention { time_ms: 7 * 24 * 3_600_000, operations: 1000 },
            cleanup_interval_ms: 10 * 60_000,
            always_uses_fluss_storage: false,
        }
    }
}

impl Settings {
    /// Reads the `dredge.*` keys of a server's whole configuration.
    pub fn parse(configuration: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::default();
        for (name, value) in configuration.iter().filter(|(name, _)| name.starts_with("dredge.")) {
            match name.as_str() {
                "dredge.task-threads" => settings.task_threads = task_threads(name, value)?,
                "dredge.control-interval" => {
                    settings.control_interval_ms = duration_ms(name, value, "50ms", "1min")?;
                }
                "dredge.retention.time" => {
                    settings.retention.time_ms = duration_ms(name, value, "1s", "365d")?;
                }
                "dredge.retention.operations" => {
                    settings.retention.operations = operations(name, value)?;
                }
                "dredge.cleanup-interval" => {
                    settings.cleanup_interval_ms = duration_ms(name, value, "1s", "1d")?;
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

fn operations(name: &str, value: &str) -> Result<usize> {
    match value.trim().parse() {
        Ok(count @ 1..=1000) => Ok(count),
        _ => Err(out_of_range(name, value, "1 to 1000")),
    }
}

fn duration_ms(name: &str, value: &str, least: &str, most: &str) -> Result<u64> {
    let duration = parse_duration(name, value)?;
    if !(parse_duration(name, least)?..=parse_duration(name, most)?).contains(&duration) {
        return Err(out_of_range(name, value, &format!("{least} to {most}")));
    }
    Ok(millis(duration))
}

fn out_of_range(name: &str, value: &str, range: &str) -> Error {
    Error::invalid(format!("{name} must be {range}, but is {}.", quoted(value)))
}
