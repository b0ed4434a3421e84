//! A worker's snapshots: it takes them, checks them, and removes those that are not committed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dredge_control::api::Erasure;
use dredge_control::records::{Assignment, Snapshot, SnapshotRecord};
use dredge_control::rules::executor::WorkerReply;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Limits, RunControl, file_number, wait_before_flush};
use tracing::{info, warn};

use super::WorkerContext;
use crate::fluss::{Fluss, LocalSnapshot, bucket_folder, shared_files, snapshot_ids};
use crate::storage::UploadFolder;
use crate::tablet::family::with_family;
use crate::tablet::manifest;

const POLL: Duration = Duration::from_millis(20);

pub(super) struct Snapshotter {
    assignment: Assignment,
    limits: Arc<Limits>,
    shared: Arc<WorkerContext>,
    /// The files that the steps replaced.
    pub replaced: BTreeSet<u64>,
    pub max_wait: Duration,
    /// Set from the end of an erasure's steps until a committed snapshot holds it.
    pub erasure: Option<Erasure>,
    /// Of a snapshot whose commit has not been asked for.
    upload: Option<UploadFolder>,
    is_upload_erased: bool,
}

/// What a snapshot's record names, to be removed once no retained snapshot needs it.
#[derive(Default)]
struct Earlier {
    files: BTreeSet<String>,
    snapshots: Option<BTreeSet<i64>>,
}

impl Snapshotter {
    pub fn new(assignment: Assignment, limits: Arc<Limits>, shared: Arc<WorkerContext>) -> Self {
        Self {
            assignment,
            limits,
            shared,
            replaced: BTreeSet::new(),
            max_wait: Duration::ZERO,
            erasure: None,
            upload: None,
            is_upload_erased: false,
        }
    }

    pub fn snapshot(&mut self, fluss: &dyn Fluss, control: &RunControl) -> Result<WorkerReply> {
        let Some(state) = self.await_turn(fluss, control)? else {
            return Ok(WorkerReply::Interrupted);
        };
        if let Some(reason) = state.reason_to_take_none() {
            let Assignment { operation, target, .. } = &self.assignment;
            info!("Operation {operation} takes no snapshot of {target}, because {reason}.");
            return self.end(fluss).map(|()| WorkerReply::NoSnapshot(reason.to_owned()));
        }
        if let Some(wait) = with_family(fluss, |family| wait_before_flush(family, &self.limits))? {
            return self.end(fluss).map(|()| WorkerReply::Postponed(wait));
        }

        let latest = state.committed_metadata_path.as_deref();
        // With no snapshot, Fluss would open this very folder after a crash.
        let erasure = match self.erasure.filter(|_| latest.is_some()) {
            Some(erasure) => {
                let set_whole = |is_whole| fluss.allow_snapshots(is_whole);
                let manifest = with_family(fluss, |family| manifest::scrub(family, &set_whole))?;
                let times = manifest.tables().map(|table| table.oldest_ancestor_time);
                let ancestor_time = times.max().unwrap_or(0);
                Some(Erasure { next_file: manifest.next_file, ancestor_time, ..erasure })
            }
            None => None,
        };
        self.is_upload_erased = erasure.is_some();
        let earlier = Earlier::find(fluss, latest, erasure.is_some()).map_err(not_uploaded)?;

        let local = fluss.begin_snapshot()?;
        let id = local.id;
        let is_replaced = |name: &&String| {
            file_number(Path::new(name)).is_some_and(|number| self.replaced.contains(&number))
        };
        if let Some(name) = local.files.iter().find(is_replaced) {
            return Err(unfit(id, &format!("it still holds the replaced file {name}")));
        }
        let folder = self.write_record(fluss, local, earlier).map_err(not_uploaded)?;
        while !control.is_stopped() {
            if let Some(uploaded) = fluss.upload_snapshot(&folder.uri, POLL)? {
                check(id, &uploaded)?;
                folder.mark_offered(fluss).map_err(not_uploaded)?;
                let snapshot = Snapshot { id, log_offset: uploaded.log_offset };
                let erasure = erasure.map(|erasure| Erasure { snapshot_id: id, ..erasure });
                return Ok(WorkerReply::Uploaded(snapshot, erasure));
            }
        }
        Ok(WorkerReply::Interrupted)
    }

    pub fn commit(&mut self, fluss: &dyn Fluss) -> Result<WorkerReply> {
        // From here on it may be committed whatever we are told, so the coordinator cleans up.
        self.upload = None;
        fluss.commit_snapshot()?;
        self.erasure.take_if(|_| self.is_upload_erased);
        // The commit stands whatever comes of this, and closing the bucket tries it again.
        drop(fluss.end_snapshot());
        Ok(WorkerReply::Committed)
    }

    /// Afterwards Fluss takes its own snapshots again.
    pub fn end(&mut self, fluss: &dyn Fluss) -> Result<()> {
        fluss.end_snapshot()?;
        self.discard_upload(fluss);
        Ok(())
    }

    /// The upload must have been stopped.
    pub fn discard_upload(&mut self, fluss: &dyn Fluss) {
        if let Some(Err(error)) = self.upload.take().map(|folder| folder.discard(fluss)) {
            let target = &self.assignment.target;
            warn!("The coordinator will remove an unfinished snapshot of {target}. {error}");
        }
    }

    /// `None` if interrupted.
    fn await_turn(&self, fluss: &dyn Fluss, control: &RunControl) -> Result<Option<SnapshotState>> {
        let start = Instant::now();
        while !control.is_stopped() {
            if (self.shared.is_connected)()
                && let Some(state) = fluss.hold_snapshots()?
            {
                return Ok(Some(state));
            }
            if start.elapsed() > self.max_wait {
                return Err(Error::new(
                    ErrorCode::WaitExceeded,
                    "No snapshot could begin within max-wait: ZooKeeper was gone, or Fluss's own \
                     snapshot did not end. Check the server's log for \
                     'snapshot': Fluss stops snapshotting a bucket after 'Fail to init snapshot', \
                     until its leader restarts.",
                ));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }

    fn write_record(
        &mut self,
        fluss: &dyn Fluss,
        local: LocalSnapshot,
        earlier: Earlier,
    ) -> Result<UploadFolder> {
        let record = SnapshotRecord {
            target: self.assignment.target.clone(),
            snapshot_id: local.id,
            own_folder: local.own_folder,
            shared_folder: local.shared_folder,
            earlier_files: earlier.files,
            earlier_snapshots: earlier.snapshots,
        };
        let folder = self.shared.uploads.folder(&self.assignment, record.snapshot_id);
        self.upload = Some(folder.clone());
        folder.create(fluss, &record)?;
        Ok(folder)
    }
}

impl Earlier {
    /// Call it before the snapshot gets its id. An upload whose files are listed here then has a
    /// lower id, and cannot be committed after this snapshot.
    fn find(fluss: &dyn Fluss, latest_metadata: Option<&str>, erases: bool) -> Result<Self> {
        let Some(path) = latest_metadata else { return Ok(Self::default()) };
        let Some(bucket) = bucket_folder(path).filter(|_| erases) else {
            return Ok(Self {
                files: shared_files(fluss, path)?.unwrap_or_default(),
                snapshots: None,
            });
        };
        let stored = fluss.files(&format!("{bucket}/shared"))?;
        Ok(Self {
            files: stored.into_iter().map(|file| file.name).collect(),
            snapshots: Some(snapshot_ids(fluss, bucket)?),
        })
    }
}

/// The bucket can change between the look at it and the snapshot.
fn check(id: i64, uploaded: &SnapshotState) -> Result<()> {
    if uploaded.committed_log_offset > Some(uploaded.log_offset) {
        return Err(unfit(id, "it covers less of the log than the latest one"));
    }
    uploaded.reason_to_take_none().map_or(Ok(()), |reason| Err(unfit(id, reason)))
}

fn unfit(id: i64, why: &str) -> Error {
    Error::new(ErrorCode::SnapshotFailed, format!("snapshot {id} was discarded: {why}"))
}

fn not_uploaded(error: Error) -> Error {
    let cause = error.message.trim_end_matches('.');
    let clause = format!("the snapshot that saves the work could not be uploaded: {cause}");
    Error::new(ErrorCode::SnapshotFailed, clause)
}
