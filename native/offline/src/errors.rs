//! The errors that many modules raise.

use std::io::{self, ErrorKind};
use std::path::Path;

use dredge_core::{Error, ErrorCode, Result, shown};

/// What to do about anything that only the owner's own code knows.
pub(crate) const EMBED: &str =
    "Compact it inside the program that owns it, with Dredge's embedded API.";

pub(crate) fn stopped() -> Error {
    Error::new(ErrorCode::Interrupted, "The work was stopped.")
}

pub(crate) fn damaged(path: &Path, cause: &str) -> Error {
    Error::new(
        ErrorCode::DamagedFile,
        format!(
            "{} is damaged: {cause}. Restore the database from a snapshot or a backup.",
            shown(path)
        ),
    )
}

pub(crate) trait Doing<T> {
    /// Names the action and the file in an error. Malformed bytes count as damage.
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.into();
            let remedy = match cause.kind() {
                ErrorKind::InvalidData => return damaged(path, &cause.to_string()),
                ErrorKind::Unsupported if verb == "read" => {
                    return Error::unsupported(format!(
                        "Cannot read {}: {cause}. {EMBED}",
                        shown(path)
                    ));
                }
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                    " Free some space, and run the same command again."
                }
                ErrorKind::PermissionDenied => " Run Dredge as the user who owns the files.",
                ErrorKind::ReadOnlyFilesystem => {
                    " Name a folder that can be written with --output."
                }
                _ => "",
            };
            let message = format!("Cannot {verb} {}: {cause}.{remedy}", shown(path));
            Error::new(ErrorCode::IoFailed, message)
        })
    }
}
