//! The contract with clients: requests, options, replies and columns.

mod command;
mod filter;
mod ids;
mod options;
mod pairs;
mod partition;
pub mod procedures;
mod quotes;
mod replies;
mod request;
mod revision;
mod scope;
mod tables;

pub use command::{Command, open_reply, reply};
pub use filter::{BucketFilter, Grouping, LeftOut, LeftOutReason, MinGain, Share};
pub use ids::{BucketId, BucketNumber, OperationId, ServerId};
pub(crate) use options::MAX_DURATION_MS;
pub use options::{Call, OPTIONS, OptionKind, OptionSpec, Options};
pub use pairs::format_option;
pub use partition::PartitionFilter;
pub(crate) use partition::{Comparison, Condition, NAME_SEPARATOR, no_such_key};
pub use quotes::{nearest, some_of};
pub use replies::{
    Advice, BucketAnalysis, BucketInfo, BucketReport, BucketStatus, BucketVerdict, CompactionInfo,
    CompactionStatus, Erasure, Expired, Greeting, HeldFiles, LocalCopies, LogRetention, Mark,
    OldChangelog, OldSegments, OpenFolder, OverviewRow, Phase, Readiness, Reason, Remains,
    ReportPage, Response, ScheduleInfo, ScheduleStatus, ServerInfo, Stop, TableInspection, Totals,
    UnusedFolder, Verdict,
};
pub use request::{Arguments, Request, RequestKey};
pub use revision::Revision;
pub use scope::Scope;
pub use tables::{Resource, TableList, TablePattern};
