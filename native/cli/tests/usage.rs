//! What scripts rely on in every command: exit codes, and what goes to which stream.

use std::process::{Command, Output};

fn dredge(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dredge"));
    command.args(arguments);
    command
}

fn texts(output: &Output) -> [String; 2] {
    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

#[test]
fn bad_usage_is_explained_on_standard_error_with_the_typed_text_escaped() {
    let output = dredge(&["completions", "x\r\u{202e}y"]).output().unwrap();
    let [out, err] = texts(&output);
    assert_eq!((output.status.code(), out.as_str()), (Some(2), ""));
    assert!(err.contains("bash") && !err.contains(['\r', '\u{202e}']), "{err}");
}

#[test]
fn an_unknown_argument_is_answered_with_the_subcommands_examples() {
    for (arguments, words) in [
        (["cluster", "set", "id", "--rate", "10mb"].as_slice(), "set ID rate=10mb"),
        (&["cluster", "compact", "shop.orders"], "--table shop.orders"),
        (&["compact", "--table", "shop.orders"], "use dredge cluster compact"),
    ] {
        let [_, err] = texts(&dredge(arguments).output().unwrap());
        assert!(err.contains(words) && !err.contains("'-- --"), "{err}");
    }
}

#[test]
fn under_json_an_error_is_the_only_document() {
    let output = dredge(&["completions", "cmd", "--json"]).output().unwrap();
    let document: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(document["error"]["code"], "INVALID_ARGUMENT");
    assert_eq!((output.status.code(), output.stderr.len()), (Some(2), 0));
}

#[test]
fn prints_completions() {
    let output = dredge(&["completions", "bash"]).output().unwrap();
    assert!(output.status.success() && texts(&output)[0].contains("--json"));
}

#[test]
fn a_reader_that_has_gone_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = dredge(&["completions", "zsh"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), texts(&output)[1].as_str()), (Some(0), ""));
}
