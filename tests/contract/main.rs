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
mod links;
mod manual;
mod released;

use std::fs;
use std::path::{Path, PathBuf};

use contract::Contract;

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

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
