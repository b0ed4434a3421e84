//! What plans and results need from remote storage.

use std::fmt::Display;

use dredge_core::{Error, Result};
use futures_util::future::BoxFuture;

/// Paths are relative to Dredge's folder, and made only of operation ids and checked names.
pub(super) trait Files: Send + Sync {
    fn write(&self, path: String, bytes: Vec<u8>) -> BoxFuture<'_, Result<()>>;
    /// `None` if the file does not exist.
    fn read(&self, path: String) -> BoxFuture<'_, Result<Option<Vec<u8>>>>;
    fn folders(&self) -> BoxFuture<'_, Result<Vec<String>>>;
    /// The names of the files in one of those.
    fn files_in(&self, folder: String) -> BoxFuture<'_, Result<Vec<String>>>;
    /// A folder that does not exist is no error.
    fn remove_folder(&self, name: String) -> BoxFuture<'_, Result<()>>;
}

pub(super) fn unavailable(cause: impl Display) -> Error {
    Error::unavailable(format!(
        "Dredge cannot use remote storage: {cause}. Check remote.data.dir, then try again."
    ))
}
