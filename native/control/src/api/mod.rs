//! The contract with clients: requests, options, replies and columns.

mod command;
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

pub use command::{Command, open_reply, reply};
pub use ids::{BucketId, BucketNumber, OperationId, ServerId};
pub(crate) use options::MAX_DURATION_MS;
pub use options::{OPTIONS, OptionKind, OptionSpec, Options};
pub use pairs::format_option;
pub use partition::PartitionFilter;
pub use quotes::some_of;
pub use replies::{
    Advice, BucketAnalysis, BucketInfo, BucketReport, BucketStatus, BucketVerdict, CompactionInfo,
    CompactionStatus, Erasure, Expired, Greeting, HeldFiles, LocalCopies, LogRetention, Mark,
    OldChangelog, OldSegments, OpenFolder, Phase, Readiness, Reason, Remains, ReportPage, Response,
    ServerInfo, Stop, TableInspection, Totals, UnusedFolder, Verdict,
};
pub use request::{Arguments, Request, RequestKey};
pub use revision::Revision;
pub use scope::Scope;
