//! Inspects, compacts and defragments RocksDB folders that no program has open.
//!
//! `docs/offline.md` and `docs/defrag.md` have the why.

mod column_family;
mod compact;
mod defrag;
mod errors;
mod folder;
mod inspect;
mod native;
mod options;
mod record;
mod replay;
mod scratch_db;
mod setup;
mod warning;

pub use compact::{
    CompactRequest, DryRun, FamilyEstimate, FamilyReport, Observer, OutputFolder, Summary,
    Supervision, compact, dry_run,
};
pub use defrag::{BaseReason, DefragRequest, DefragSummary, DefragWork, Defragmented, defrag};
pub use folder::disk::real_path;
pub use folder::{Search, Space, databases_under};
pub use inspect::{FamilyInspection, Inspection, LayoutUse, Level, inspect};
pub use native::{Engine, EngineReport, WantedEngine};
pub use options::{OptionChange, Overrides};
pub use warning::Warning;
