//! The copies of buckets on a TabletServer's disks: finding them, and removing the unused ones.

mod folders;
mod removal;

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::time::UNIX_EPOCH;

use dredge_control::api::{BucketId, LocalCopies, OldSegments, OpenFolder, ServerId, UnusedFolder};
use dredge_core::Result;
use dredge_core::units::millis;
use dredge_format::FileName;

use super::manifest;
use crate::fluss::{OpenTablet, Replicas, start_offset};
use folders::{BucketFolders, DB, files_in, size_of, unreadable};

pub use removal::clear;

/// The size of each unused folder on this server. A bucket whose leader is changing is left out.
pub fn unused_sizes(replicas: &dyn Replicas) -> Result<Vec<(BucketId, u64)>> {
    let mut sizes = Vec::new();
    for (bucket, found) in folders::find(&replicas.data_folders()?, None)? {
        if !found.has_state() {
            continue;
        }
        let Ok(replica) = replicas.replica(bucket) else { continue };
        let tablet = replica.and_then(|replica| replica.tablet);
        for unused in found.unused(tablet.as_ref(), || replicas.latest_snapshot(bucket))? {
            sizes.push((bucket, size_of(&unused.path)));
        }
    }
    Ok(sizes)
}

/// Each bucket comes with the offset below which its changelog is old, if it was erased.
pub fn find(
    replicas: &dyn Replicas,
    server: ServerId,
    buckets: &[(BucketId, Option<i64>)],
) -> Result<Vec<Result<LocalCopies>>> {
    let wanted: BTreeSet<BucketId> = buckets.iter().map(|(bucket, _)| *bucket).collect();
    let mut all = folders::find(&replicas.data_folders()?, Some(&wanted))?;
    let of_bucket = |&(bucket, log_offset): &(BucketId, Option<i64>)| {
        let found = all.remove(&bucket).unwrap_or_default();
        let replica = replicas.replica(bucket)?;
        let tablet = replica.as_ref().and_then(|replica| replica.tablet.as_ref());
        let unused = found.unused(tablet, || replicas.latest_snapshot(bucket))?.into_iter();
        let mut copies = LocalCopies {
            unused_folders: unused
                .map(|it| UnusedFolder {
                    server_id: server,
                    bytes: size_of(&it.path),
                    path: it.name,
                })
                .collect(),
            ..LocalCopies::default()
        };
        if let Some(log_offset) = log_offset {
            // Fluss has not cut the log of a former replica back to what was committed.
            let log_offset = if replica.is_some() { log_offset } else { i64::MAX };
            copies.open_folder = tablet.map(open_folder).transpose()?;
            copies.old_segments = old_segments(&found, log_offset)?;
            copies.retention = replica.map(|replica| replica.retention);
        }
        Ok(copies)
    };
    Ok(buckets.iter().map(of_bucket).collect())
}

fn open_folder(tablet: &OpenTablet) -> Result<OpenFolder> {
    let db = tablet.folder.join(DB);
    let files = files_in(&db)?;
    let (current, manifest) = manifest::read(&db).map_err(|cause| unreadable(&db, &cause))?;
    let live = manifest.live_files();
    let dead = (files.iter().filter(|(_, metadata)| metadata.len() > 0))
        .filter_map(|(path, _)| FileName::of(path))
        .filter(|name| *name != current && !live.contains(name));
    let has_had_files = !live.is_empty() || !manifest.replaced.is_empty();
    let times = manifest.tables().map(|table| table.oldest_ancestor_time).filter(|time| *time > 0);
    Ok(OpenFolder {
        ancestor_time: has_had_files.then_some(times.min().unwrap_or(u64::MAX)),
        leader_epoch: tablet.leader_epoch,
        snapshot_offset: tablet.snapshot_offset,
        next_file: manifest.next_file,
        oldest_dead_file: dead.map(FileName::number).min(),
    })
}

fn old_segments(found: &BucketFolders, log_offset: i64) -> Result<Option<OldSegments>> {
    let mut old = OldSegments { count: 0, bytes: 0, last_write: 0, newer: 0 };
    for folder in &found.logs {
        for (path, metadata) in files_in(folder)? {
            match path.file_name().and_then(|name| start_offset(&name.to_string_lossy())) {
                Some(start) if start >= log_offset => old.newer += 1,
                Some(_) if metadata.len() > 0 => {
                    old.count += 1;
                    old.bytes += metadata.len();
                    old.last_write = old.last_write.max(write_time(&path, metadata.modified())?);
                }
                _ => {}
            }
        }
    }
    Ok((old.count > 0).then_some(old))
}

fn write_time(path: &Path, time: io::Result<std::time::SystemTime>) -> Result<u64> {
    let time = time.map_err(|cause| unreadable(path, &cause))?;
    Ok(time.duration_since(UNIX_EPOCH).map_or(0, millis))
}
