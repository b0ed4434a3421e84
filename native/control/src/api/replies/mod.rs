//! What servers answer to a command.
//!
//! The fields of the structs that `procedures::Columns` names are the public columns, in their
//! order. Their comments become the manual and the Javadoc, and a `doc(alias)`
//! names a Java getter. An older server does not send a new column. So it must be an `Option`, a
//! `bool` or a `Vec`, or a number with `serde(default)`. Add it at the end, and run
//! `./dev generate`.

mod bucket;
mod copies;
mod operation;
mod overview;
mod report;
mod schedule;
mod server;
mod table;
mod verdict;

use dredge_core::Result;
use serde::Serialize;

use super::BucketId;

pub use bucket::{BucketInfo, BucketStatus, Erasure, Phase};
pub use copies::{LocalCopies, LogRetention, OldSegments, OpenFolder, UnusedFolder};
pub use operation::{CompactionInfo, CompactionStatus, Mark, Stop};
pub use overview::OverviewRow;
pub use report::{BucketReport, HeldFiles, Remains, ReportPage, Totals};
pub use schedule::{ScheduleInfo, ScheduleStatus};
pub use server::{Greeting, Readiness, ServerInfo};
pub use table::{Advice, BucketAnalysis, Expired, TableInspection};
pub use verdict::{BucketVerdict, OldChangelog, Reason, Verdict};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Response {
    Operation(Box<CompactionInfo>),
    Operations { operations: Vec<CompactionInfo> },
    Buckets { buckets: Vec<BucketInfo>, next_offset: Option<u32> },
    Report(Box<ReportPage>),
    Servers { servers: Vec<ServerInfo> },
    Tables { tables: Vec<TableInspection>, left_out: u64, left_out_reasons: Option<String> },
    Schedule(Box<ScheduleInfo>),
    Schedules { schedules: Vec<ScheduleInfo> },
    Overview { overview: Vec<OverviewRow> },
    Greeting(Greeting),
    Analyses(Vec<Result<BucketAnalysis>>),
    SnapshotsRequested { requested: usize },
    UnusedFolders(Vec<(BucketId, u64)>),
    Copies(Vec<Result<LocalCopies>>),
    Cleared {},
}
