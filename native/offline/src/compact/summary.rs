//! What `compact` and its dry run report. Field names are public, in `--json`.

use dredge_core::Mode;
use dredge_core::picker::{Estimate, Report};
use serde::{Deserialize, Serialize};

use crate::{EngineReport, Warning};

#[derive(Debug, Serialize)]
pub struct Summary {
    /// False if the run was stopped. The same request goes on with it.
    pub finished: bool,
    /// The figures then cover the earlier runs too.
    pub resumed: bool,
    /// Of SST files, blob files and WALs.
    pub bytes_before: u64,
    pub bytes_after: u64,
    pub total: Report,
    pub column_families: Vec<FamilyReport>,
    pub verified_rows: Option<u64>,
    /// What that comparison could not cover.
    pub not_verified: Vec<String>,
    pub notes: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FamilyReport {
    pub name: String,
    #[serde(flatten)]
    pub engine: EngineReport,
    pub report: Report,
}

#[derive(Debug, Serialize)]
pub struct DryRun {
    pub mode: Mode,
    pub live_bytes: u64,
    /// Not a part of the estimates.
    pub wal_bytes: u64,
    pub total: Estimate,
    pub column_families: Vec<FamilyEstimate>,
    pub notes: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct FamilyEstimate {
    pub name: String,
    pub live_bytes: u64,
    #[serde(flatten)]
    pub engine: EngineReport,
    pub estimate: Estimate,
}
