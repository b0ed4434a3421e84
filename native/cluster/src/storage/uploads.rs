//! A folder in remote storage for each of Dredge's snapshots, until nothing of it can be left.
//!
//! It holds the snapshot's record, an empty file named after each shared file that the upload
//! creates, and one more once the snapshot may be committed.

use std::collections::BTreeSet;

use dredge_control::api::OperationId;
use dredge_control::records::{Assignment, SnapshotRecord};
use dredge_control::rules::leftovers::{Cleanup, Upload};
use dredge_core::envelope::{decode, encode};
use dredge_core::{Result, quoted};
use tracing::info;

use super::FOLDER;
use crate::fluss::FileSystem;

const RECORD: &str = "snapshot.json";
const OFFERED: &str = "offered";

#[derive(Clone)]
pub struct Uploads {
    uri: String,
}

#[derive(Clone)]
pub struct UploadFolder {
    pub operation: OperationId,
    pub uri: String,
}

impl Uploads {
    pub fn new(remote: &str) -> Self {
        Self { uri: format!("{remote}/{FOLDER}/uploads") }
    }

    pub fn folder(&self, assignment: &Assignment, snapshot_id: i64) -> UploadFolder {
        let Assignment { operation, target, .. } = assignment;
        let uri = format!("{}/{operation}_{}_{snapshot_id}", self.uri, target.index);
        UploadFolder { operation: operation.clone(), uri }
    }

    /// Leaves out folders that Dredge did not name.
    pub fn list(&self, files: &dyn FileSystem) -> Result<Vec<UploadFolder>> {
        let folder = |name: &String| {
            let operation = OperationId::parse(name.split_once('_')?.0).ok()?;
            Some(UploadFolder { operation, uri: format!("{}/{name}", self.uri) })
        };
        Ok(files.folders(&self.uri)?.iter().filter_map(folder).collect())
    }
}

impl UploadFolder {
    pub fn create(&self, files: &dyn FileSystem, record: &SnapshotRecord) -> Result<()> {
        files.write(&format!("{}/{RECORD}", self.uri), &encode(record))
    }

    pub fn mark_offered(&self, files: &dyn FileSystem) -> Result<()> {
        files.write(&format!("{}/{OFFERED}", self.uri), &[])
    }

    /// `None` if it has no record: that is being written, or the folder was being removed.
    pub fn read(&self, files: &dyn FileSystem) -> Result<Option<Upload>> {
        let listed = files.files(&self.uri)?;
        let mut names: BTreeSet<String> = listed.into_iter().map(|file| file.name).collect();
        if !names.remove(RECORD) {
            return Ok(None);
        }
        let uri = format!("{}/{RECORD}", self.uri);
        let Some(bytes) = files.read(&uri)? else { return Ok(None) };
        let record = decode(&format!("remote file '{uri}'"), &bytes)?;
        let was_offered = names.remove(OFFERED);
        Ok(Some(Upload { record, created_files: names, was_offered }))
    }

    /// This folder goes last, so that whatever fails is tried again.
    pub fn clean(&self, files: &dyn FileSystem, upload: &Upload, cleanup: &Cleanup) -> Result<()> {
        let SnapshotRecord { own_folder, shared_folder, .. } = &upload.record;
        if !cleanup.unused_files.is_empty() {
            let stored = files.files(shared_folder)?;
            for file in stored.iter().filter(|file| cleanup.unused_files.contains(&file.name)) {
                files.remove(&format!("{shared_folder}/{}", file.name))?;
            }
        }
        let bucket_folder = own_folder.rsplit_once('/').map(|(parent, _)| parent);
        for (parent, id) in bucket_folder.iter().cycle().zip(&cleanup.unused_snapshots) {
            let folder = format!("{parent}/snap-{id}");
            if !files.files(&folder)?.is_empty() {
                info!(
                    "Operation {} removes the remote folder {}.",
                    self.operation,
                    quoted(&folder)
                );
            }
            files.remove(&folder)?;
        }
        if cleanup.removes_own_folder {
            files.remove(own_folder)?;
        }
        if cleanup.is_final {
            files.remove(&self.uri)?;
        }
        Ok(())
    }

    /// For the server that took the snapshot, and knows that it never asked for the commit.
    pub fn discard(&self, files: &dyn FileSystem) -> Result<()> {
        match self.read(files)? {
            Some(upload) => self.clean(files, &upload, &upload.discard()),
            None => files.remove(&self.uri),
        }
    }
}
