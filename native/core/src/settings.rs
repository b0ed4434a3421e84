//! The `dredge.*` settings of a server.

use std::collections::BTreeMap;

use crate::auto::AutoSettings;
use crate::protocol::cleanup::Retention;
use crate::time::Window;
use crate::units::{millis, parse_duration, parse_rate_limit, parse_size};
use crate::{Error, Result, quoted};

const MAX_TASK_THREADS: u32 = 64;

pub const NAMES: [&str; 16] = [
    "dredge.task-threads",
    "dredge.control-interval",
    "dredge.retention.time",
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

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Threads start only when a bucket needs one, so "one for each bucket" is the maximum.
    pub task_threads: u32,
    pub control_interval_ms: u64,
    pub retention: Retention,
    pub cleanup_interval_ms: u64,
    pub always_uses_fluss_storage: bool,
    pub auto: AutoSettings,
    /// Fluss's `kv.snapshot.num-retained`.
    pub retained_snapshots: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            task_threads: 1,
            control_interval_ms: 1000,
            retention: Retention { time_ms: 7 * 24 * 3_600_000, operations: 1000 },
            cleanup_interval_ms: 10 * 60_000,
            always_uses_fluss_storage: false,
            auto: AutoSettings::default(),
            retained_snapshots: 2,
        }
    }
}

impl Settings {
    /// Reads the `dredge.*` keys of a server's whole configuration.
    pub fn parse(configuration: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(count) =
            configuration.get("kv.snapshot.num-retained").and_then(|n| n.trim().parse().ok())
        {
            settings.retained_snapshots = count;
        }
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
                    settings.retention.operations = up_to_1000(name, value)?;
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
                "dredge.auto.interval" => {
                    settings.auto.interval_ms = Some(duration_ms(name, value, "1s", "30d")?);
                }
                "dredge.auto.threshold" => settings.auto.threshold = share(name, value)?,
                "dredge.auto.min-gain" => settings.auto.min_gain_bytes = parse_size(name, value)?,
                "dredge.auto.max-buckets" => settings.auto.max_buckets = up_to_1000(name, value)?,
                "dredge.auto.timeout" => {
                    settings.auto.timeout_ms = duration_ms(name, value, "1s", "30d")?
                }
                "dredge.auto.rate" => settings.auto.rate = parse_rate_limit(name, value)?,
                "dredge.auto.window" => settings.auto.window = Some(Window::parse(name, value)?),
                "dredge.auto.include" => settings.auto.include = table_patterns(name, value)?,
                "dredge.auto.exclude" => settings.auto.exclude = table_patterns(name, value)?,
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

fn share(name: &str, value: &str) -> Result<f64> {
    let share = match value.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
        None => value.trim().parse(),
    };
    (share.ok().filter(|share| (0.01..=1.0).contains(share)))
        .ok_or_else(|| out_of_range(name, value, "1% to 100%, or 0.01 to 1"))
}

fn table_patterns(name: &str, value: &str) -> Result<Vec<String>> {
    let is_name = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-*".contains(c))
    };
    let is_pattern =
        |pattern: &String| pattern.split_once('.').is_some_and(|(a, b)| is_name(a) && is_name(b));
    let patterns: Vec<String> = value.split(',').map(|pattern| pattern.trim().to_owned()).collect();
    if patterns.iter().all(is_pattern) {
        Ok(patterns)
    } else {
        Err(out_of_range(name, value, "a list of tables, such as shop.orders,logs.*"))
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
