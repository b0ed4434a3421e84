//! The errors that several modules raise.

use std::path::Path;

use dredge_core::{Error, ErrorCode, shown};

pub(crate) fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    Error::new(
        ErrorCode::StepFailed,
        format!(
            "Cannot read {}: {cause}. The database must lie on a local file system, in the \
             folder that it was opened in.",
            shown(path)
        ),
    )
}

pub(crate) fn dropped() -> Error {
    Error::new(ErrorCode::Interrupted, "The column family was dropped, so its compaction ended.")
}

pub(crate) fn damaged(path: &Path, cause: &str) -> Error {
    Error::new(
        ErrorCode::DamagedFile,
        format!(
            "{} is damaged and was not compacted: {cause}. Restore the database from a snapshot \
             or a backup, before RocksDB's own compaction meets this file and stops all writes.",
            shown(path)
        ),
    )
}
