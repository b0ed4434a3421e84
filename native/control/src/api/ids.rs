//! The names of operations, buckets and servers.

use std::fmt;

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::{Deserialize, Serialize};

/// A time-ordered UUID in lower case, and so safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct OperationId(String);

impl OperationId {
    pub fn new(now: Millis, random: &[u8; 10]) -> Self {
        Self(uuid::Builder::from_unix_timestamp_millis(now, random).into_uuid().to_string())
    }

    /// When the id was made. Not every file system can say how old a folder is.
    pub fn time(&self) -> Option<Millis> {
        let (seconds, nanos) = uuid::Uuid::try_parse(&self.0).ok()?.get_timestamp()?.to_unix();
        Some(seconds * 1000 + u64::from(nanos / 1_000_000))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let id = uuid::Uuid::try_parse(text.trim()).map_err(|_| Self::unknown(text))?;
        Ok(Self(id.to_string()))
    }

    pub fn unknown(text: &str) -> Error {
        Error::new(
            ErrorCode::OperationNotFound,
            format!(
                "No operation has the id {}. Take one from list_compactions, or from 'dredge \
                 cluster list'. Ended operations are removed after their retention time.",
                quoted(text)
            ),
        )
    }
}

impl TryFrom<String> for OperationId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl fmt::Display for OperationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Fluss's own name for a bucket: its table's id, its partition's id, and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BucketId(pub i64, pub Option<i64>, pub BucketNumber);

/// Within its table or partition.
pub type BucketNumber = u32;

pub type ServerId = u32;
