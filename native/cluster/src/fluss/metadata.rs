//! Fluss's `_METADATA` file, which names a snapshot's files.

use std::collections::BTreeSet;

use dredge_core::{Error, Result, quoted};
use serde::Deserialize;

use super::FileSystem;

#[derive(Deserialize)]
struct Metadata {
    kv_snapshot_handle: KvSnapshotHandle,
}

#[derive(Deserialize)]
struct KvSnapshotHandle {
    shared_file_handles: Vec<SharedFile>,
}

#[derive(Deserialize)]
struct SharedFile {
    kv_file_handle: KvFileHandle,
}

#[derive(Deserialize)]
struct KvFileHandle {
    path: String,
}

/// The names of a snapshot's SST files. `None` if Fluss has just removed the snapshot.
pub fn shared_files(
    files: &dyn FileSystem,
    metadata_path: &str,
) -> Result<Option<BTreeSet<String>>> {
    let Some(bytes) = files.read(metadata_path)? else { return Ok(None) };
    let metadata: Metadata = serde_json::from_slice(&bytes).map_err(|cause| {
        let message =
            format!("Dredge cannot read Fluss's file {}: {cause}.", quoted(metadata_path));
        Error::unsupported(message)
    })?;
    let shared = metadata.kv_snapshot_handle.shared_file_handles;
    let name = |file: &SharedFile| Some(file.kv_file_handle.path.rsplit('/').next()?.to_owned());
    Ok(Some(shared.iter().filter_map(name).collect()))
}
