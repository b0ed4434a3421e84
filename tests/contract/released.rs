//! What programs may rely on since a release. The folder `released` lists it.

use std::collections::BTreeMap;
use std::fs;

use dredge_control::api::Options;
use dredge_control::api::procedures::{Argument, PROCEDURES, Procedure};
use dredge_control::settings::{ServerSettings, Setting};
use itertools::Itertools;

use crate::contract::{Contract, Kind};
use crate::{checkout, client, flink};

#[test]
fn columns_keep_their_place_and_new_ones_may_be_absent() {
    let replies = Contract::read().replies;
    for fixture in fs::read_dir(checkout("tests/contract/released/columns")).unwrap() {
        let path = fixture.unwrap().path();
        let reply = replies.iter().find(|reply| path.ends_with(format!("{}.txt", reply.name)));
        let reply = reply.unwrap_or_else(|| panic!("The reply of {path:?} has gone."));
        let released = fs::read_to_string(path).unwrap();
        let (old, new) = reply.fields.split_at(released.lines().count().min(reply.fields.len()));
        let old = old.iter().map(|column| {
            let (class, _) = client::getter(reply, column);
            let getter = client::getter_name(column);
            format!("{} {}, {class} {getter}()\n", column.name, flink::sql_type(column))
        });
        assert_eq!(
            old.collect::<String>(),
            released,
            "A released column of {} has changed. Add new ones at the end.",
            reply.name
        );
        for column in new {
            assert!(
                column.is_optional
                    || column.has_default
                    || matches!(column.kind, Kind::Flag | Kind::Texts | Kind::Rows(_)),
                "An older server does not send {}. Make it an Option.",
                column.name
            );
        }
    }
}

#[test]
fn procedures_keep_their_arguments() {
    let request = Contract::read().request.iter().map(|it| format!("[{}]", it.name)).join(" ");
    let argument = |argument: &Argument| match argument {
        Argument::Request => request.clone(),
        Argument::Text(name) => name.to_string(),
        Argument::OptionalText(name) => format!("[{name}]"),
        Argument::Flag(name) => format!("[{name} BOOLEAN]"),
    };
    let signature = |Procedure { name, arguments, columns, .. }: &Procedure| {
        format!("{name}({}) {columns:?}", arguments.iter().map(argument).join(" "))
    };
    let present = PROCEDURES.iter().map(signature).collect_vec();
    for released in include_str!("released/procedures.txt").lines() {
        assert!(present.iter().any(|it| it == released), "{released} has changed");
    }
}

#[test]
fn options_keep_their_names_and_defaults() {
    for line in include_str!("released/options.txt").lines() {
        let (option, is_default) = split_default(line);
        let (options, request_id) = Options::parse(option).unwrap();
        assert_eq!(options == Options::default() && request_id.is_none(), is_default, "{line}");
    }
}

#[test]
fn settings_keep_their_names_and_defaults() {
    for line in include_str!("released/settings.txt").lines() {
        let (setting, is_default) = split_default(line);
        let (name, text) = setting.split_once('=').unwrap();
        let setting = Setting { text: text.to_owned(), ..Setting::default() };
        let parsed = ServerSettings::parse(&BTreeMap::from([(name.to_owned(), setting)])).unwrap();
        assert!(!is_default || parsed == ServerSettings::default(), "{line}");
    }
}

fn split_default(line: &str) -> (&str, bool) {
    line.strip_suffix(" (default)").map_or((line, false), |rest| (rest, true))
}
