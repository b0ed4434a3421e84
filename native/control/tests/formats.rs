//! Samples of what servers have stored. They must open whole in every later version: never edit
//! one.

#![cfg(test)]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use dredge_control::api::{BucketAnalysis, Command, Greeting, Phase, Scope, Stop, open_reply};
use dredge_control::records::{
    ActiveNode, AutoState, Backlog, IdempotencyRecord, LeaderNode, Node, Operation, Outcome, Plan,
    ResultFile, Schedule, ServerRegistration, Slot, SnapshotRecord,
};
use dredge_core::envelope::{decode, encode};
use dredge_core::picker::{Note, WaitKind};
use dredge_core::time::Moment;
use dredge_core::{ErrorCode, Mode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!("fixtures/format-1/", $name, ".json"))
    };
}

/// Whether `new` has all that `old` has. A later version may add fields.
fn keeps(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().all(|(name, value)| new.get(name).is_some_and(|kept| keeps(value, kept)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| keeps(old, new))
        }
        _ => old == new,
    }
}

fn opens_whole<T: DeserializeOwned + Serialize>(sample: &[u8]) {
    let body = |bytes: &[u8]| decode::<Value>("sample", bytes).unwrap();
    let written_again = body(&encode(&decode::<T>("sample", sample).unwrap()));
    assert!(keeps(&body(sample), &written_again), "{written_again}");
}

#[test]
fn format_1_opens_whole() {
    opens_whole::<ActiveNode>(sample!("active"));
    opens_whole::<Operation>(sample!("operation"));
    opens_whole::<IdempotencyRecord>(sample!("receipt"));
    opens_whole::<LeaderNode>(sample!("holder"));
    opens_whole::<ServerRegistration>(sample!("presence"));
    opens_whole::<Slot>(sample!("slot-free"));
    opens_whole::<Slot>(sample!("slot-offered"));
    opens_whole::<Slot>(sample!("slot-declined"));
    opens_whole::<Slot>(sample!("slot-reserved"));
    opens_whole::<Slot>(sample!("slot-finished"));
    opens_whole::<Plan>(sample!("plan"));
    opens_whole::<ResultFile>(sample!("results"));
    opens_whole::<ActiveNode>(sample!("active-steered"));
    opens_whole::<Operation>(sample!("operation-automatic"));
    opens_whole::<ServerRegistration>(sample!("presence-with-layout"));
    opens_whole::<Slot>(sample!("slot-paused"));
    opens_whole::<Plan>(sample!("plan-continued"));
    opens_whole::<ResultFile>(sample!("results-saved"));
    opens_whole::<AutoState>(sample!("auto"));
    opens_whole::<SnapshotRecord>(sample!("snapshot"));
    opens_whole::<Operation>(sample!("operation-with-table-strikes"));
    opens_whole::<ResultFile>(sample!("results-without-snapshot"));
    opens_whole::<Plan>(sample!("plan-with-remote-folder"));
    opens_whole::<Operation>(sample!("operation-erasure"));
    opens_whole::<ResultFile>(sample!("results-erasure"));
    opens_whole::<SnapshotRecord>(sample!("snapshot-erasure"));
    opens_whole::<Operation>(sample!("operation-scheduled"));
    opens_whole::<Schedule>(sample!("schedule"));
    opens_whole::<Schedule>(sample!("schedule-built-in"));
    opens_whole::<Backlog>(sample!("backlog"));
}

#[test]
fn all_that_a_cluster_of_revision_1_stored_opens_whole() {
    for line in include_str!("fixtures/revision-1/records.txt").lines() {
        let (path, record) = line.split_once(' ').unwrap();
        let open = match Node::from_path(path) {
            Some(Node::Epoch | Node::Leader) => opens_whole::<LeaderNode>,
            Some(Node::Active) => opens_whole::<ActiveNode>,
            Some(Node::Operation(_)) => opens_whole::<Operation>,
            Some(Node::Slot(_)) => opens_whole::<Slot>,
            Some(Node::Server(_)) => opens_whole::<ServerRegistration>,
            Some(Node::Idempotency(_)) => opens_whole::<IdempotencyRecord>,
            Some(Node::Auto) => opens_whole::<AutoState>,
            Some(Node::Schedules | Node::Schedule(_)) => panic!("revision 1 has no schedules"),
            None if path.ends_with("plan.json") => opens_whole::<Plan>,
            None => opens_whole::<ResultFile>,
        };
        open(record.as_bytes());
    }
}

#[test]
fn the_messages_of_revision_1_are_understood() {
    for line in include_str!("fixtures/revision-1/messages.jsonl").lines() {
        let message: Value = serde_json::from_str(line).unwrap();
        let (request, reply) = (&message["request"], message["reply"].to_string());
        let is_for_peer = ["hello", "survey"].contains(&request["command"].as_str().unwrap());
        let mark = if is_for_peer { "." } else { "" };
        let encoded = URL_SAFE_NO_PAD.encode(request.to_string());
        match Command::parse(&format!("{mark}{encoded}")).unwrap() {
            Command::Hello => assert!(open_reply::<Greeting>(&reply).unwrap().is_ready),
            Command::Analyze { .. } => {
                let analyses: Vec<dredge_core::Result<BucketAnalysis>> =
                    open_reply(&reply).unwrap();
                assert!(matches!(analyses[..], [Ok(_), Err(_)]));
            }
            _ => match open_reply::<Value>(&reply) {
                Ok(result) => assert_eq!(result, message["reply"]["result"]),
                Err(error) => assert_eq!(json!(error), message["reply"]["error"]),
            },
        }
    }
}

#[test]
fn an_error_with_a_newer_code_keeps_its_message() {
    let reply = r#"{"version":1,"error":{"code":"LATER","message":"Do this.","retryable":false}}"#;
    let error = open_reply::<Value>(reply).unwrap_err();
    assert_eq!(error.message, "A newer server answered 'LATER': Do this.");
}

/// Serde lists every variant when it meets an unknown one.
fn values_of<T: DeserializeOwned>(unknown: Value) -> String {
    let refusal = serde_json::from_value::<T>(unknown).err().unwrap().to_string();
    refusal.split('`').skip(3).step_by(2).collect::<Vec<_>>().join(" ")
}

/// A server of revision 1 takes any other value for damage. So whoever adds one must raise the
/// revision, store the value only when all servers have it, and list it in a fixture of its own.
#[test]
fn each_value_of_a_stored_enum_has_its_revision() {
    let values = [
        values_of::<ErrorCode>(json!("")),
        values_of::<Mode>(json!("")),
        values_of::<Moment>(json!("")),
        values_of::<Note>(json!("")),
        values_of::<Outcome>(json!("")),
        values_of::<Phase>(json!("")),
        values_of::<Scope>(json!({"kind": ""})),
        values_of::<Slot>(json!("")),
        values_of::<Stop>(json!("")),
        values_of::<WaitKind>(json!("")),
    ];
    let released = include_str!("fixtures/revision-1/values.txt");
    let later: Vec<_> = include_str!("fixtures/revision-4/values.txt").lines().collect();
    let is_older = |value: &&str| !later.contains(value);
    let older = values.map(|all| all.split(' ').filter(is_older).collect::<Vec<_>>().join(" "));
    assert_eq!(older.to_vec(), released.lines().collect::<Vec<_>>());
}

/// Gives every object a field that no version knows, but for those that are enums or maps.
fn add_fields(json: &mut Value, name: &str) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| add_fields(item, name)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, value)| add_fields(value, name));
            if fields.len() > 1 && !["strikes", "table_strikes", "resumes"].contains(&name) {
                fields.insert("later".to_owned(), json!({"a": [1]}));
            }
        }
        _ => {}
    }
}

/// `parts` are those of the record that a server writes again, or copies into another.
fn keeps_unknown_fields<T: DeserializeOwned + Serialize>(sample: &[u8], parts: &[&str]) {
    let mut newer: Value = decode("sample", sample).unwrap();
    for part in parts {
        add_fields(newer.pointer_mut(part).unwrap(), "");
    }
    assert!(newer.to_string().contains("later"));
    opens_whole::<T>(&encode(&newer));
}

#[test]
fn unknown_fields_are_kept_at_any_depth() {
    keeps_unknown_fields::<ActiveNode>(sample!("active-steered"), &[""]);
    keeps_unknown_fields::<Operation>(sample!("operation"), &[""]);
    keeps_unknown_fields::<Schedule>(sample!("schedule"), &[""]);
    keeps_unknown_fields::<Slot>(sample!("slot-finished"), &[""]);
    let paused = ["/RESERVED/0", "/RESERVED/1/note", "/RESERVED/1/saved"];
    keeps_unknown_fields::<Slot>(sample!("slot-paused"), &paused);
    keeps_unknown_fields::<ResultFile>(sample!("results-saved"), &["/results"]);
    keeps_unknown_fields::<Plan>(sample!("plan-continued"), &["/entries/0/group"]);
}

#[test]
fn an_unknown_value_is_no_damage() {
    let mut newer: Value = decode("sample", sample!("operation")).unwrap();
    newer["request"]["mode"] = json!("ERASE");
    let error = decode::<Operation>("sample", &encode(&newer)).unwrap_err();
    assert_eq!(error.code, ErrorCode::UnknownFormat);
    assert!(error.message.starts_with("A newer server wrote") && error.message.contains("ERASE"));
}

#[test]
fn no_flipped_bit_or_cut_goes_unnoticed() {
    let whole = sample!("operation").trim_ascii_end();
    for position in 0..whole.len() {
        let mut flipped = whole.to_vec();
        flipped[position] ^= 1;
        for bytes in [&flipped[..], &whole[..position]] {
            let code = decode::<Operation>("sample", bytes).unwrap_err().code;
            assert!(matches!(code, ErrorCode::DamagedRecord | ErrorCode::UnknownFormat));
        }
    }
}
