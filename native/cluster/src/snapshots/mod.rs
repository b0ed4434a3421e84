//! The remote files of Fluss's snapshots, and what Dredge's own leave among them.

mod cleaner;
mod metadata;
mod uploads;

pub use cleaner::{SnapshotCleaner, request_snapshots};
pub use metadata::shared_files;
pub use uploads::{UploadFolder, Uploads};
