//! An operation's report, and an erasure's verdict.

use std::collections::BTreeSet;

use dredge_control::api::{Command, Options, Verdict};
use dredge_core::Result;
use serde_json::Value;

use super::rows::CompactionInfoRow;
use super::session::Session;
use super::{pages, views};
use crate::exit::Exit;
use crate::terminal::escaped;

const MAX_DETAILS: usize = 5;

impl Session<'_> {
    pub(super) fn report(&self, id: &str, required: Option<Verdict>) -> Result<Exit> {
        let mut report = self.fetch_report(id)?;
        let text = report["text"].as_str().unwrap_or("").trim_end().to_owned();
        if let Some(fields) = report.as_object_mut() {
            fields.retain(|name, _| name != "text" && name != "next_offset");
        }
        self.terminal.show(&report, || text)?;
        let found: Option<Verdict> = report["verdict"].as_str().and_then(|it| it.parse().ok());
        let Some(required) = required.filter(|it| *it > found.unwrap_or_default()) else {
            return Ok(Exit::Done);
        };
        self.terminal.note(&match found {
            Some(found) => format!("The verdict is {found}, and {required} is required."),
            None => "The server gave no verdict that this command knows. Use the same Dredge \
                     version for both."
                .to_owned(),
        });
        Ok(Exit::Failed)
    }

    /// Shows an erasure that has ended, with the verdict of a report that is asked for now.
    pub(super) fn show_erasure(&self, id: &str, mut operation: Value) -> Result<()> {
        let report = self.fetch_report(id).inspect_err(|_| {
            self.terminal.note(&format!("For its verdict, run: dredge cluster report {id}"));
        })?;
        for name in ["verdict", "conclusion", "changelog_until"] {
            operation[name] = report[name].clone();
        }
        self.terminal.show(&operation, || {
            let [verdict, conclusion] = ["verdict", "conclusion"].map(|name| text(&report, name));
            let mut lines = vec![format!("Verdict: {verdict}. {conclusion}")];
            lines
                .extend(details(&report).into_iter().take(MAX_DETAILS).map(|it| format!("  {it}")));
            lines.push(format!(
                "For each bucket, and what is not covered: dredge cluster report {id}"
            ));
            lines.extend(earlier_report(CompactionInfoRow(&operation)));
            let lines: Vec<String> = lines.iter().map(|line| escaped(line)).collect();
            format!("{}\n\n{}", views::operation(&operation), lines.join("\n"))
        })
    }

    fn fetch_report(&self, id: &str) -> Result<Value> {
        pages::all(|offset, before| {
            self.connection.call(&Command::Report {
                id: Some(id.to_owned()),
                offset,
                totals: serde_json::from_value(before["totals"].clone()).ok(),
            })
        })
    }
}

/// A continuation also waits for the rows deleted since, so the earlier verdict can be stronger.
fn earlier_report(operation: CompactionInfoRow) -> Option<String> {
    let earlier = Options::parse(operation.options()?).ok()?.0.continues?;
    Some(format!(
        "If the earlier report advised this run, ask for it again: dredge cluster report {earlier}"
    ))
}

/// The different reasons, or else what the changelog waits for.
fn details(report: &Value) -> BTreeSet<String> {
    let of_buckets =
        |name| views::items(report, "buckets").flat_map(move |bucket| views::items(bucket, name));
    let reason = |it: &Value| format!("{} {}", text(it, "cause"), text(it, "remedy"));
    let reasons: BTreeSet<String> = of_buckets("reasons").map(reason).collect();
    if !reasons.is_empty() {
        return reasons;
    }
    of_buckets("changelog").filter_map(|old| old["note"].as_str()).map(str::to_owned).collect()
}

fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or("")
}
