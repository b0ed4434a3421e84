//! The one error type that users see: a stable code and a message that says what to do.

use std::any::Any;
use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Error>;

/// Codes are public names and are stored in records: never rename one. A new one may be stored only
/// when every server has the revision that knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    // Requests.
    InvalidArgument,
    ScopeNotFound,
    OperationNotFound,
    OperationActive,
    NotAuthorized,
    NotInstalled,
    ServerNotReady,
    LayoutsDiffer,
    Overloaded,
    Unavailable,

    // One database.
    Unsupported,
    DamagedFile,
    DiskBudgetTooSmall,
    WaitExceeded,
    StepFailed,
    StillStale,
    /// The database was closed under the work: a leader change, a restart or a shutdown.
    Interrupted,

    // A closed database.
    NotADatabase,
    InUse,
    IoFailed,
    RowsDiffer,

    // One bucket of a cluster.
    BucketDropped,
    SnapshotFailed,
    ServerFailing,
    Abandoned,

    // What Dredge stores.
    DamagedRecord,
    UnknownFormat,

    Internal,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl ErrorCode {
    /// Whether the same request can succeed later without anyone changing anything.
    pub fn is_retryable(self) -> bool {
        matches!(
            self,
            Self::OperationActive
                | Self::Overloaded
                | Self::Unavailable
                | Self::WaitExceeded
                | Self::Interrupted
                | Self::SnapshotFailed
                | Self::Abandoned
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    pub retryable: bool,
}

impl Error {
    /// Errors end up in ZooKeeper records, whose size must be bounded.
    const MAX_MESSAGE_BYTES: usize = 2000;

    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        let mut message = message.into();
        if message.len() > Self::MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(Self::MAX_MESSAGE_BYTES));
            message.push_str("...");
        }
        Self { code, message, retryable: code.is_retryable() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidArgument, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unsupported, message)
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unavailable, message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Internal, message)
    }

    /// Whether a newer Dredge wrote what could not be read. Such a record is left alone.
    pub fn is_from_newer_version(&self) -> bool {
        self.code == ErrorCode::UnknownFormat
    }

    /// For what `catch_unwind` caught. Rust's own report goes only to standard error.
    pub fn from_panic(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(
            ErrorCode::Internal,
            format!("Dredge panicked: {text}. This is a bug in Dredge: please report it."),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
