//! Whether deleted rows are gone from the cluster. Field names are public.

use std::fmt;
use std::str::FromStr;

use dredge_core::time::Millis;
use dredge_core::{Error, quoted};
use serde::Serialize;

use super::UnusedFolder;
use crate::api::ServerId;

/// What a report has found of the rows that were deleted before its operation began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    /// Some copy may hold them. The report gives each reason and its remedy.
    #[default]
    NotProved,
    /// No copy of the state can hold them. The changelog still does.
    StateErased,
    /// Nothing in the cluster's state or changelog can hold them.
    Erased,
}

impl FromStr for Verdict {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_uppercase().replace(['-', ' '], "_").as_str() {
            "NOT_PROVED" => Ok(Self::NotProved),
            "STATE_ERASED" => Ok(Self::StateErased),
            "ERASED" => Ok(Self::Erased),
            _ => Err(Error::invalid(format!(
                "Unknown verdict {}. Use ERASED or STATE_ERASED.",
                quoted(text)
            ))),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct BucketVerdict {
    pub verdict: Verdict,
    /// Empty unless the verdict is NOT_PROVED.
    pub reasons: Vec<Reason>,
    pub changelog: Vec<OldChangelog>,
    /// When the last of those is due to go. `None` if one of them has no time.
    pub changelog_until: Option<Millis>,
    pub unused_folders: Vec<UnusedFolder>,
    /// The servers whose disks were not seen.
    pub unseen_servers: Vec<ServerId>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reason {
    pub cause: String,
    pub remedy: String,
}

/// The segments from before an erasure, in one place.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct OldChangelog {
    /// `None` for remote storage.
    pub server_id: Option<ServerId>,
    pub segments: u64,
    pub bytes: u64,
    /// When Fluss is due to drop them. `None` if time alone does not make it.
    pub until: Option<Millis>,
    /// What else that depends on.
    pub note: Option<String>,
}
