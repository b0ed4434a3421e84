//! The three kinds of compaction.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, quoted};

/// What a compaction rewrites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    /// Merges all files into one level, and leaves alone the bottom files that need no merge.
    Optimize,
    /// As OPTIMIZE, and also rewrites every bottom file that may hold deleted or old rows.
    #[default]
    Reclaim,
    /// Rewrites the files whose layout differs from the options in effect.
    Migrate,
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_uppercase().as_str() {
            "OPTIMIZE" => Ok(Self::Optimize),
            "RECLAIM" => Ok(Self::Reclaim),
            "MIGRATE" => Ok(Self::Migrate),
            _ => Err(Error::invalid(format!(
                "Unknown mode {}. Use OPTIMIZE, RECLAIM or MIGRATE.",
                quoted(text)
            ))),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
