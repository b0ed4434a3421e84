//! Samples of what servers have stored. They must open whole in every later version: never edit
//! one.

#![cfg(test)]

use dredge_core::ErrorCode;
use dredge_core::auto::Memory;
use dredge_core::protocol::format::{decode, encode};
use dredge_core::protocol::{Active, Holder, Operation, Plan, Presence, Receipt, ResultFile, Slot};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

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
    opens_whole::<Active>(sample!("active"));
    opens_whole::<Operation>(sample!("operation"));
    opens_whole::<Receipt>(sample!("receipt"));
    opens_whole::<Holder>(sample!("holder"));
    opens_whole::<Presence>(sample!("presence"));
    opens_whole::<Slot>(sample!("slot-free"));
    opens_whole::<Slot>(sample!("slot-offered"));
    opens_whole::<Slot>(sample!("slot-declined"));
    opens_whole::<Slot>(sample!("slot-reserved"));
    opens_whole::<Slot>(sample!("slot-finished"));
    opens_whole::<Plan>(sample!("plan"));
    opens_whole::<ResultFile>(sample!("results"));
    opens_whole::<Active>(sample!("active-steered"));
    opens_whole::<Operation>(sample!("operation-automatic"));
    opens_whole::<Presence>(sample!("presence-with-layout"));
    opens_whole::<Slot>(sample!("slot-paused"));
    opens_whole::<Plan>(sample!("plan-continued"));
    opens_whole::<ResultFile>(sample!("results-saved"));
    opens_whole::<Memory>(sample!("auto"));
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
