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
    Advice, BucketAnalysis, BucketInfo, BucketReport, BucketStatus, CompactionInfo,
    CompactionStatus, Expired, Greeting, HeldFiles, Mark, Phase, Readiness, Remains, ReportPage,
    Response, ServerInfo, Stop, TableInspection, Totals,
};
pub use request::{Arguments, Request, RequestKey};
pub use revision::Revision;
pub use scope::Scope;
