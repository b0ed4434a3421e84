//! Clears this server's other copies of a bucket whose leader has erased its own.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use dredge_control::api::{BucketId, Erasure};
use dredge_control::rules::erasure::reason_to_keep;
use dredge_core::units::format_size;
use dredge_core::{Error, Result, shown};
use tracing::{info, warn};
use walkdir::WalkDir;

use super::folders::{self, StateFolder, StateKind, checkpoints, size_of};
use crate::fluss::Replicas;

/// `who` begins each line in the log.
pub fn clear(replicas: &dyn Replicas, bucket: BucketId, erasure: Erasure, who: &str) -> Result<()> {
    let rolled = replicas.roll_log(bucket, erasure.log_offset);
    let mut all = folders::find(&replicas.data_folders()?, Some(&BTreeSet::from([bucket])))?;
    let found = all.remove(&bucket).unwrap_or_default();
    let tablet = replicas.replica(bucket)?.and_then(|replica| replica.tablet);
    for folder in found.unused(tablet.as_ref(), || replicas.latest_snapshot(bucket))? {
        let shown = shown(&folder.path);
        match set_aside(replicas, bucket, &folder)? {
            Ok(garbage) => {
                info!("{who} removes the folder {shown}, of {}.", format_size(size_of(&garbage)));
                remove(&garbage)?;
            }
            Err(reason) => warn!("{who} leaves the folder {shown}, because {reason}."),
        }
    }
    rolled
}

/// Gives a path that Fluss never opens, or else why the folder stays. A kill in the middle of the
/// removal must not leave half a database where Fluss looks for one.
fn set_aside(
    replicas: &dyn Replicas,
    bucket: BucketId,
    StateFolder { path, kind, .. }: &StateFolder,
) -> Result<std::result::Result<PathBuf, &'static str>> {
    let mut entries = WalkDir::new(path).into_iter().flatten();
    if entries.any(|entry| entry.path_is_symlink()) {
        return Ok(Err("it holds a symbolic link, whose target Dredge does not remove"));
    }
    match kind {
        StateKind::Garbage => return Ok(Ok(path.clone())),
        StateKind::Unknown => {
            return Ok(Err("Dredge does not know who made it. Remove it by hand"));
        }
        StateKind::Tablet => {}
    }
    if let Some(reason) = reason_to_keep(replicas.latest_snapshot(bucket)?, &checkpoints(path)?) {
        return Ok(Err(reason));
    }
    // Newer versions of Fluss name such folders alike, and remove them when they start.
    let new_name = format!("kv-{}.{}.deleted", bucket.2, uuid::Uuid::new_v4().simple());
    Ok(match replicas.retire_folder(bucket, path, &new_name)? {
        true => Ok(path.with_file_name(new_name)),
        false => Err("this server has become the bucket's leader, and has filled it anew"),
    })
}

fn remove(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(Error::unavailable(format!("Cannot remove {}: {cause}.", shown(folder))))
        }
        _ => Ok(()),
    }
}
