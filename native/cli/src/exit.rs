//! The exit codes. Scripts depend on them: add, but never change.

use std::process::ExitCode;

use dredge_core::{Error, ErrorCode};

pub const HELP: &str = "\
Exit codes:
    0  done
    1  failed
    2  bad usage or refused input
    3  unfinished: the wait or the time ran out
    4  another operation is active
  130  interrupted";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Refused = 2,
    Unfinished = 3,
    Active = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn of(error: &Error) -> Self {
        match error.code {
            ErrorCode::InvalidArgument
            | ErrorCode::ScopeNotFound
            | ErrorCode::OperationNotFound
            | ErrorCode::NotADatabase
            | ErrorCode::InUse
            | ErrorCode::Unsupported => Self::Refused,
            ErrorCode::OperationActive => Self::Active,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
