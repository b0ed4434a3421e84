//! Which engine compacts a column family, and why.

use std::fmt;
use std::str::FromStr;

use dredge_core::lsm::Lsm;
use dredge_core::{Error, ErrorCode, Result, quoted};
use dredge_format::manifest::Family;
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::options::NativeOptions;
use crate::folder::Database;
use crate::setup::Setup;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WantedEngine {
    #[default]
    Auto,
    Native,
    RocksDb,
}

impl FromStr for WantedEngine {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "native" => Ok(Self::Native),
            "rocksdb" => Ok(Self::RocksDb),
            _ => Err(Error::invalid(format!(
                "Unknown engine {}. Use auto, native or rocksdb.",
                quoted(text)
            ))),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Native,
    #[default]
    RocksDb,
}

/// Field names are public, in `--json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineReport {
    pub engine: Engine,
    /// A clause that can follow "because".
    pub engine_reason: String,
}

/// For a progress file that names no engine.
impl Default for EngineReport {
    fn default() -> Self {
        Self::rocksdb("an earlier Dredge did this work")
    }
}

impl fmt::Display for EngineReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engine = match self.engine {
            Engine::Native => "the native engine",
            Engine::RocksDb => "RocksDB's engine",
        };
        write!(f, "{engine}, because {}", self.engine_reason)
    }
}

impl EngineReport {
    pub(crate) fn rocksdb(reason: impl Into<String>) -> Self {
        Self { engine: Engine::RocksDb, engine_reason: reason.into() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum EngineChoice {
    Native(NativeOptions),
    /// With a clause that can follow "because".
    RocksDb(String),
}

impl EngineChoice {
    pub fn of(
        wanted: WantedEngine,
        database: &Database,
        setup: &Setup,
        family: &Family,
        lsm: &Lsm,
    ) -> Result<Self> {
        if wanted == WantedEngine::RocksDb {
            return Ok(Self::RocksDb("--engine asks for it".into()));
        }
        match native_options(database, setup, family, lsm) {
            Ok(options) => Ok(Self::Native(options)),
            Err(error) if error.code != ErrorCode::Unsupported => Err(error),
            Err(error) if wanted == WantedEngine::Auto => Ok(Self::RocksDb(error.message)),
            Err(error) => Err(Error::unsupported(format!(
                "The native engine cannot compact it, because {error}. Use --engine auto."
            ))),
        }
    }

    /// So that estimates have the steps that this engine takes.
    pub fn adapt(&self, lsm: Lsm) -> Lsm {
        match self {
            Self::Native(_) => lsm.with_stoppable_steps(),
            Self::RocksDb(_) => lsm,
        }
    }

    pub fn report(&self) -> EngineReport {
        match self {
            Self::Native(_) => EngineReport {
                engine: Engine::Native,
                engine_reason: "it understands the options and the files".into(),
            },
            Self::RocksDb(reason) => EngineReport::rocksdb(reason),
        }
    }
}

/// What the native engine does not understand is `Unsupported`, with a clause as the message.
fn native_options(
    database: &Database,
    setup: &Setup,
    family: &Family,
    lsm: &Lsm,
) -> Result<NativeOptions> {
    if setup.has_operands(family, lsm) {
        return Err(Error::unsupported("it has merge operands"));
    }
    if !family.live_blobs().is_empty() {
        return Err(Error::unsupported("it has blob files"));
    }
    let options = NativeOptions::of(&database.options, family, setup.family(family)?)?;
    for file in family.tables.values() {
        Input::new(file, &database.folder).open()?;
    }
    Ok(options)
}
