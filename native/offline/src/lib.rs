//! Inspects, compacts and defragments RocksDB folders that no program has open.
//!
//! `docs/offline.md` and `docs/defrag.md` have the why.

mod bucket;
mod compact;
mod defrag;
mod errors;
mod folder;
mod inspect;
mod manifest;
mod options;
mod record;
mod remark;
mod replay;
mod setup;
mod workshop;

pub use compact::{
    DryRun, FamilyEstimate, FamilyReport, Observer, Output, Request, Summary, Supervision, compact,
    dry_run,
};
pub use defrag::{BaseReason, DefragRequest, DefragSummary, Defragmented, Work, defrag};
pub use folder::disk::real_path;
pub use folder::{Search, Space, databases_under};
pub use inspect::{FamilyInspection, Inspection, LayoutUse, Level, inspect};
pub use options::{Change, Overrides};
pub use remark::Remark;
