//! The manual's reference tables. Each follows a line `<!-- generated: NAME -->`.

use dredge_control::api::procedures::{Argument, Columns, PROCEDURES, Procedure};
use dredge_control::api::{Call, OPTIONS, OptionSpec};
use itertools::Itertools;
use regex::{NoExpand, Regex};

use crate::contract::{Contract, Field};
use crate::flink::sql_type;

/// Its name, and its text.
type Table = (String, String);

pub fn pages(contract: &Contract) -> Vec<(String, String)> {
    let arguments = contract.request.iter().map(|field| [code(&field.name), field.doc.clone()]);
    let statuses = contract.enums.iter().find(|item| item.name == "CompactionStatus").unwrap();
    let statuses = statuses.values.iter().cloned().map(<[String; 2]>::from);
    let mut sql = vec![
        table("procedures", ["Procedure", "Does", "Columns"], PROCEDURES.iter().map(procedure)),
        table("arguments", ["Argument", "Value"], arguments),
        table("options", ["Option", "Default", "Meaning"], OPTIONS.iter().map(option)),
        table("statuses", ["`compaction_status`", "Meaning"], statuses),
    ];
    for reply in &contract.replies {
        sql.push(table(
            &reply.name,
            ["Column", "Type", "Meaning"],
            reply.fields.iter().map(column),
        ));
    }
    let flags = table("flags", ["Flag", "For", "Meaning"], OPTIONS.iter().map(flag));
    vec![page("docs/sql.md", &sql), page("docs/cli.md", &[flags])]
}

fn page(path: &str, tables: &[Table]) -> (String, String) {
    let mut text = std::fs::read_to_string(crate::checkout(path)).unwrap();
    for (name, table) in tables {
        let mark = format!("<!-- generated: {name} -->\n");
        assert!(text.contains(&mark), "{path} lacks the line {mark}");
        let old = Regex::new(&format!(r"{mark}(\|.*\n)*")).unwrap();
        text = old.replace(&text, NoExpand(&(mark + table))).into_owned();
    }
    (path.to_owned(), text)
}

fn table<const N: usize>(
    name: &str,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Table {
    let mut text = format!("| {} |\n|{}\n", head.join(" | "), "---|".repeat(N));
    for cells in rows {
        text += &format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "));
    }
    (name.to_owned(), text)
}

fn procedure(Procedure { name, arguments, columns, help }: &Procedure) -> [String; 3] {
    let argument = |argument: &Argument| match argument {
        Argument::Request => ", ...".to_owned(),
        Argument::Text(name) => format!(", {name}"),
        Argument::OptionalText(name) | Argument::Flag(name) => format!(" [, {name}]"),
    };
    let arguments = arguments.iter().map(argument).join("");
    let gives = match columns {
        Columns::CompactionInfo => "[operation](#operation-columns)",
        Columns::BucketInfo => "[bucket](#bucket-columns)",
        Columns::ServerInfo => "[server](#server-columns)",
        Columns::TableInspection => "[table](#table-columns)",
        Columns::ScheduleInfo => "[schedule](#schedule-columns)",
        Columns::OverviewRow => "[overview](#overview-columns)",
        Columns::Report => "[report](#the-report)",
    };
    let call = format!("sys.{name}({})", arguments.trim_start_matches(", "));
    let link =
        if call.contains("...") { " See [its arguments](#starting-an-operation)." } else { "" };
    [code(&call), format!("{help}{link}"), gives.to_owned()]
}

fn option(OptionSpec { name, default, help, details, .. }: &OptionSpec) -> [String; 3] {
    let meaning = format!("{help}. {details}").trim_end().to_owned();
    [code(name), default.map_or("none".to_owned(), code), meaning]
}

fn flag(OptionSpec { name, help, calls, .. }: &OptionSpec) -> [String; 3] {
    let command = |call: &Call| match call {
        Call::Inspect => "`inspect`",
        Call::Compact => "`compact`",
        Call::Schedule => "`schedule add`",
    };
    [code(&format!("--{name}")), calls.iter().map(command).join(", "), format!("{help}.")]
}

fn column(column: &Field) -> [String; 3] {
    [code(&column.name), sql_type(column).to_owned(), column.doc.clone()]
}

fn code(text: &str) -> String {
    format!("`{text}`")
}
