//! The manual's reference tables, against the code.

#![cfg(test)]

use std::collections::BTreeMap;

use dredge_control::api::{OPTIONS, Options};
use dredge_control::settings::{NAMES, ServerSettings, Setting};
use dredge_core::ErrorCode;
use itertools::Itertools;

/// The first two cells of each row that begins with code.
fn rows(text: &str) -> BTreeMap<&str, &str> {
    let cells = text
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').skip(1).map(str::trim));
    cells.filter_map(|mut cells| Some((cells.next()?.trim_matches('`'), cells.next()?))).collect()
}

/// `None` for a default in words.
fn value(cell: &str) -> Option<&str> {
    cell.strip_prefix('`')?.split('`').next()
}

#[test]
fn settings_and_their_defaults() {
    let documented = rows(include_str!("../../../docs/settings.md"));
    assert_eq!(documented.keys().collect_vec(), NAMES.iter().sorted().collect_vec());
    let defaults = documented.iter().filter_map(|(name, cell)| {
        Some((name.to_string(), Setting { text: value(cell)?.to_owned(), ..Setting::default() }))
    });
    assert_eq!(ServerSettings::parse(&defaults.collect()), Ok(ServerSettings::default()));
}

#[test]
fn options_and_their_defaults() {
    let page = include_str!("../../../docs/sql.md");
    let documented =
        rows(page.split("### ").find(|section| section.starts_with("Options")).unwrap());
    assert_eq!(
        documented.keys().collect_vec(),
        OPTIONS.iter().map(|spec| &spec.name).sorted().collect_vec()
    );
    let defaults = documented
        .iter()
        .filter_map(|(name, cell)| Some(format!("{name}={}", value(cell)?)))
        .join(",");
    assert_eq!(Options::parse(&defaults).unwrap().0, Options::default());
}

#[test]
fn error_codes_and_whether_a_retry_helps() {
    let page = include_str!("../../../docs/troubleshooting.md");
    let mut documented = rows(page.split_once("## Error codes").unwrap().1);
    assert!(documented.remove("WAIT_TIMED_OUT").is_some(), "the Java client's own code");
    // Serde lists every variant when it meets an unknown one.
    let refusal = serde_json::from_str::<ErrorCode>("\"\"").unwrap_err().to_string();
    let codes = refusal.split('`').skip(3).step_by(2).map(|name| {
        let code: ErrorCode = serde_json::from_value(name.into()).unwrap();
        (name, if code.is_retryable() { "yes" } else { "no" })
    });
    assert_eq!(documented, codes.collect());
}
