//! All that repeats the contract in `native/control/src/api` is generated from it: the Java
//! client's results and requests, the Flink procedures, the command's rows, and the manual's
//! tables.
//!
//! The test fails if one of these is out of date. `./dev generate` writes them anew.

#![cfg(test)]

mod cli;
mod client;
mod contract;
mod flink;
mod manual;

use std::fs;
use std::path::{Path, PathBuf};

use contract::{Contract, Kind};

const NOTICE: &str = "// Generated from native/control/src/api by ./dev generate. Do not edit.\n";

#[test]
fn generated_files_are_up_to_date() {
    let contract = Contract::read();
    let mut sources = client::sources(&contract);
    sources.extend(flink::sources(&contract));
    sources.push(cli::source(&contract));
    let mut files = manual::pages(&contract);
    files.extend(sources.into_iter().map(|(path, text)| (path, NOTICE.to_owned() + &text)));

    for (path, text) in files {
        if std::env::var_os("DREDGE_REWRITE").is_some() {
            fs::write(checkout(&path), &text).unwrap();
        }
        let found = fs::read_to_string(checkout(&path)).unwrap_or_default();
        assert!(found == text, "{path} is out of date. Run ./dev generate.");
    }
}

#[test]
fn released_columns_keep_their_place_and_new_ones_may_be_absent() {
    let replies = Contract::read().replies;
    for fixture in fs::read_dir(checkout("tests/contract/released")).unwrap() {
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

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
