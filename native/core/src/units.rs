//! Sizes and durations as people write them. Sizes are binary: a kb is 1,024 bytes.

use std::time::Duration;

use crate::{Error, Result, quoted};

const SIZE_UNITS: [(u64, &[&str]); 5] = [
    (1 << 40, &["tb", "t", "tib", "tebibytes"]),
    (1 << 30, &["gb", "g", "gib", "gibibytes"]),
    (1 << 20, &["mb", "m", "mib", "mebibytes"]),
    (1 << 10, &["kb", "k", "kib", "kibibytes"]),
    (1, &["b", "byte", "bytes"]),
];

const TIME_UNITS_MS: [(u64, &[&str]); 5] = [
    (86_400_000, &["d", "day", "days"]),
    (3_600_000, &["h", "hr", "hrs", "hour", "hours"]),
    (60_000, &["m", "min", "mins", "minute", "minutes"]),
    (1000, &["s", "sec", "secs", "second", "seconds"]),
    (1, &["ms", "millis", "millisecond", "milliseconds"]),
];

/// Bytes, from `1gb`, `50 MB`, `1.5GiB` or a plain number. `name` is the setting, for the error.
pub fn parse_size(name: &str, text: &str) -> Result<u64> {
    size(&text.to_ascii_lowercase()).ok_or_else(|| refuse(name, text, "a size", "512mb or 1.5gb"))
}

/// Bytes per second, from a size with or without `/s`. `None` for `unlimited`.
pub fn parse_rate_limit(name: &str, text: &str) -> Result<Option<u64>> {
    let lower = text.to_ascii_lowercase();
    if lower.trim() == "unlimited" {
        return Ok(None);
    }
    let amount = match lower.split_once('/') {
        Some((amount, per)) if matches!(per.trim(), "s" | "sec" | "second") => amount,
        _ => &lower,
    };
    size(amount).map(Some).ok_or_else(|| refuse(name, text, "a rate", "50mb or 50mb/s"))
}

/// From `4h`, `90 min` or `1h30m`. A plain number is refused: its unit would be a guess.
pub fn parse_duration(name: &str, text: &str) -> Result<Duration> {
    duration_ms(&text.to_ascii_lowercase())
        .map(Duration::from_millis)
        .ok_or_else(|| refuse(name, text, "a duration", "4h, 90min or 1h30m"))
}

/// A rounded size for messages, such as `1.5 GB`.
pub fn format_size(bytes: u64) -> String {
    match SIZE_UNITS.iter().find(|(scale, _)| bytes >= *scale && *scale > 1) {
        Some((scale, names)) => {
            format!("{:.1} {}", bytes as f64 / *scale as f64, names[0].to_ascii_uppercase())
        }
        None => format!("{bytes} B"),
    }
}

/// From `20%` or `0.2`. `None` unless it is above 0 and at most 1.
pub fn parse_share(text: &str) -> Option<f64> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().map(|percent| percent / 100.0),
        None => text.trim().parse(),
    };
    share.ok().filter(|share| *share > 0.0 && *share <= 1.0)
}

/// A size that [`parse_size`] reads back exactly, such as `1536mb`.
pub fn format_exact_size(bytes: u64) -> String {
    in_largest_unit(bytes, &SIZE_UNITS)
}

/// A duration that [`parse_duration`] reads back to the millisecond, such as `90m`.
pub fn format_duration(duration: Duration) -> String {
    in_largest_unit(millis(duration), &TIME_UNITS_MS)
}

/// A rounded duration for messages, such as `2 h 5 min`.
pub fn format_elapsed(millis: u64) -> String {
    match millis / 1000 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

pub fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

fn in_largest_unit(amount: u64, units: &[(u64, &[&str])]) -> String {
    units
        .iter()
        .find(|(scale, _)| amount.is_multiple_of(*scale))
        .map(|(scale, names)| format!("{}{}", amount / scale, names[0]))
        .unwrap_or_default()
}

fn refuse(name: &str, text: &str, kind: &str, examples: &str) -> Error {
    Error::invalid(format!(
        "{name} must be {kind} above zero, such as {examples}, but is {}.",
        quoted(text)
    ))
}

fn size(text: &str) -> Option<u64> {
    let (number, unit, rest) = take_term(text)?;
    let unit = if unit.is_empty() { "b" } else { unit };
    scaled(number, unit, &SIZE_UNITS).filter(|bytes| *bytes > 0 && rest.is_empty())
}

fn duration_ms(mut text: &str) -> Option<u64> {
    let mut total: u64 = 0;
    while !text.is_empty() {
        let (number, unit, rest) = take_term(text)?;
        total = total.checked_add(scaled(number, unit, &TIME_UNITS_MS)?)?;
        text = rest;
    }
    (total > 0).then_some(total)
}

/// Splits a number and its unit off the front.
fn take_term(text: &str) -> Option<(f64, &str, &str)> {
    let (number, rest) = take_while(text.trim(), |c| c.is_ascii_digit() || c == '.');
    let (unit, rest) = take_while(rest, |c| c.is_ascii_alphabetic());
    Some((number.parse().ok()?, unit, rest))
}

fn take_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    let (taken, rest) = text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()));
    (taken, rest.trim_start())
}

fn scaled(number: f64, unit: &str, units: &[(u64, &[&str])]) -> Option<u64> {
    // Below this limit every whole number is exact in a float, and in JSON.
    const LIMIT: f64 = (1u64 << 53) as f64;
    let (scale, _) = units.iter().find(|(_, names)| names.contains(&unit))?;
    let amount = (number * *scale as f64).round();
    (amount < LIMIT).then_some(amount as u64)
}
