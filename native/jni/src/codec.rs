//! The JSON messages between Rust and Java.

use dredge_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(message).map_err(|e| internal(format!("Cannot encode a message: {e}")))
}

pub fn decode<T: DeserializeOwned>(message: &[u8]) -> Result<T> {
    serde_json::from_slice(message).map_err(|e| internal(format!("Cannot decode a message: {e}")))
}

pub fn internal(problem: impl std::fmt::Display) -> Error {
    Error::internal(format!("{problem}. This is a bug in Dredge: please report it."))
}

/// Every message in either direction is answered in this form.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JniReply<T, E = Error> {
    Ok(T),
    Error(E),
}
