//! Inspects and compacts RocksDB folders that no program has open. `docs/offline.md` has the why.

mod bucket;
mod compact;
mod errors;
mod folder;
mod inspect;
mod manifest;
mod options;
mod record;
mod remark;
mod setup;
mod workshop;

pub use compact::{
    DryRun, FamilyEstimate, FamilyReport, Observer, Output, Request, Summary, Supervision, compact,
    dry_run,
};
pub use folder::databases_under;
pub use folder::disk::real_path;
pub use inspect::{FamilyInspection, Inspection, LayoutUse, Level, inspect};
pub use options::Change;
pub use remark::Remark;
