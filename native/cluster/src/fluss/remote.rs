//! Fluss's files in remote storage: a bucket's snapshots, and its changelog.

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::records::{Group, Target};
use dredge_control::rules::erasure::RemoteSegment;
use dredge_control::rules::leftovers::Retained;
use dredge_control::rules::report::RemoteFile;
use dredge_core::time::Millis;
use dredge_core::{Error, Result, quoted};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::FileSystem;
use super::catalog::SnapshotNode;

/// A snapshot's `_METADATA` file.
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

#[derive(Default, Deserialize)]
struct LogManifest {
    remote_log_segments: Vec<NamedSegment>,
}

#[derive(Deserialize)]
struct NamedSegment {
    segment_id: String,
    start_offset: i64,
    max_timestamp: i64,
    size_in_bytes: u64,
}

/// The bucket's folder, from `<bucket>/snap-<id>/_METADATA` or `<bucket>/metadata/<manifest>`.
pub fn bucket_folder(path: &str) -> Option<&str> {
    path.rsplitn(3, '/').nth(2)
}

/// Where the bucket's files of a `kind`, `kv` or `log`, lie even if no metadata names them. Some
/// versions of Fluss note a folder for each table, and still write to `remote.data.dir`.
pub fn usual_folders(remote: &str, kind: &str, target: &Target) -> BTreeSet<String> {
    let Group { database, table, table_id, partition, partition_id, .. } = &target.group;
    let partition =
        partition.as_ref().zip(*partition_id).map(|(name, id)| format!("{name}-p{id}/"));
    let partition = partition.unwrap_or_default();
    let path = format!("{kind}/{database}/{table}-{table_id}/{partition}{}", target.bucket);
    let roots = target.group.remote_data_dir.as_deref().into_iter().chain([remote]);
    roots.map(|root| format!("{}/{path}", root.trim_end_matches('/'))).collect()
}

/// From the name of a snapshot's folder, in remote storage or on a server.
pub fn snapshot_id(folder_name: &str) -> Option<i64> {
    folder_name.strip_prefix("snap-")?.parse().ok()
}

/// Of the snapshot folders that are there, committed or not.
pub fn snapshot_ids(files: &dyn FileSystem, bucket_folder: &str) -> Result<BTreeSet<i64>> {
    Ok(files.folders(bucket_folder)?.iter().filter_map(|name| snapshot_id(name)).collect())
}

/// The names of a snapshot's SST files. `None` if Fluss has just removed the snapshot.
pub fn shared_files(
    files: &dyn FileSystem,
    metadata_path: &str,
) -> Result<Option<BTreeSet<String>>> {
    let name = |file: &SharedFile| Some(file.kv_file_handle.path.rsplit('/').next()?.to_owned());
    Ok(read_json::<Metadata>(files, metadata_path)?.map(|metadata| {
        metadata.kv_snapshot_handle.shared_file_handles.iter().filter_map(name).collect()
    }))
}

/// `None` if Fluss has dropped one of them for a newer one, whose files are not known.
pub fn retained_files(
    files: &dyn FileSystem,
    snapshots: &[SnapshotNode],
) -> Result<Option<Retained>> {
    let read = |node: &SnapshotNode| {
        Ok(shared_files(files, &node.metadata_path)?.map(|names| (node.snapshot_id, names)))
    };
    snapshots.iter().map(read).collect()
}

/// The shared files by their names, and the own files of snapshots that are not `committed`.
pub fn list_snapshot_files(
    files: &dyn FileSystem,
    bucket_folders: &BTreeSet<String>,
    committed: &BTreeSet<i64>,
) -> Result<Vec<RemoteFile>> {
    // Two spellings can mean one folder.
    let mut sizes = BTreeMap::new();
    for bucket in bucket_folders {
        for folder in files.folders(bucket)? {
            if snapshot_id(&folder).is_some_and(|id| committed.contains(&id)) {
                continue;
            }
            for RemoteFile { name, bytes } in files.files(&format!("{bucket}/{folder}"))? {
                let path = if folder == "shared" { name } else { format!("{folder}/{name}") };
                sizes.insert(path, bytes);
            }
        }
    }
    Ok(sizes.into_iter().map(|(name, bytes)| RemoteFile { name, bytes }).collect())
}

/// The segments that are there. The manifest only spares a look into the folders that it names.
pub fn list_segments(
    files: &dyn FileSystem,
    bucket_folders: &BTreeSet<String>,
    manifest_path: Option<&str>,
) -> Result<Vec<RemoteSegment>> {
    let manifest = manifest_path.map(|path| read_json::<LogManifest>(files, path)).transpose()?;
    let named = manifest.flatten().unwrap_or_default().remote_log_segments;
    let named: BTreeMap<_, _> = named.iter().map(|it| (it.segment_id.as_str(), it)).collect();
    let mut segments = BTreeMap::new();
    for bucket in bucket_folders {
        for folder in files.folders(bucket)?.into_iter().filter(|name| name != "metadata") {
            let segment = match named.get(folder.as_str()) {
                Some(named) => Some(RemoteSegment {
                    folder: folder.clone(),
                    start_offset: named.start_offset,
                    bytes: named.size_in_bytes,
                    last_write: Some(Millis::try_from(named.max_timestamp).unwrap_or(0)),
                }),
                None => unnamed_segment(files, bucket, &folder)?,
            };
            segments.extend(segment.map(|segment| (folder, segment)));
        }
    }
    Ok(segments.into_values().collect())
}

/// Where the segment in a file of this name begins, as in `00000000000000000042.log`. A copy under
/// another name could begin anywhere. `None` for a file that holds no rows, such as an index.
pub fn start_offset(file_name: &str) -> Option<i64> {
    file_name.split_once(".log").map(|(offset, _)| offset.parse().unwrap_or(0))
}

fn unnamed_segment(
    files: &dyn FileSystem,
    bucket: &str,
    folder: &str,
) -> Result<Option<RemoteSegment>> {
    let segment = |file: &RemoteFile| {
        Some(RemoteSegment {
            folder: folder.to_owned(),
            start_offset: start_offset(&file.name)?,
            bytes: file.bytes,
            last_write: None,
        })
    };
    let found = files.files(&format!("{bucket}/{folder}"))?;
    Ok(found.iter().filter_map(segment).min_by_key(|segment| segment.start_offset))
}

fn read_json<T: DeserializeOwned>(files: &dyn FileSystem, path: &str) -> Result<Option<T>> {
    files.read(path)?.map(|bytes| serde_json::from_slice(&bytes)).transpose().map_err(|cause| {
        Error::unsupported(format!("Dredge cannot read Fluss's file {}: {cause}.", quoted(path)))
    })
}
