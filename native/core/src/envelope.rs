//! The envelope of every stored record and file: JSON with a format version.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode, Result, quoted};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    /// CRC-32 of the body's text: a flipped digit is still valid JSON.
    crc: u32,
    body: T,
}

type Text = Box<serde_json::value::RawValue>;

pub fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    // Our records are plain data with string keys, which always serialise. If one ever did not,
    // its readers would refuse the empty result as damaged.
    serde_json::value::to_raw_value(value)
        .and_then(|body| serde_json::to_vec(&Envelope { format: FORMAT, crc: crc(&body), body }))
        .unwrap_or_default()
}

/// `name` says where the bytes came from, for the error.
pub fn decode<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct FormatHeader {
        format: u32,
    }
    let unreadable = |cause: serde_json::Error| damaged(name, &quoted(&cause.to_string()));
    let FormatHeader { format } = serde_json::from_slice(bytes).map_err(unreadable)?;
    if format != FORMAT {
        let cause = format!("it has format {format}, and this server reads format {FORMAT}");
        return Err(newer(name, &cause));
    }
    let envelope: Envelope<Text> = serde_json::from_slice(bytes).map_err(unreadable)?;
    if envelope.crc != crc(&envelope.body) {
        return Err(damaged(name, "its checksum does not match"));
    }
    // The body is as it was written, so what cannot be read in it is new, and no damage.
    serde_json::from_str(envelope.body.get())
        .map_err(|cause| newer(name, &quoted(&cause.to_string())))
}

fn newer(name: &str, cause: &str) -> Error {
    Error::new(
        ErrorCode::UnknownFormat,
        format!(
            "A newer server wrote Dredge's {name}, and this one leaves it alone: {cause}. Run the \
             Dredge version that wrote it, or a newer one, on every server."
        ),
    )
}

pub fn damaged(name: &str, cause: &str) -> Error {
    Error::new(
        ErrorCode::DamagedRecord,
        format!(
            "Dredge's {name} is damaged: {cause}. Table data and other operations are not \
             affected; start a new operation if you still need this one's work."
        ),
    )
}

fn crc(body: &Text) -> u32 {
    crc32fast::hash(body.get().as_bytes())
}
