//! A worker's snapshots: it takes them, checks them, and removes those that are not committed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dredge_control::records::{Assignment, Snapshot, SnapshotRecord};
use dredge_control::rules::executor::WorkerReply;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{Limits, RunControl, file_number, wait_before_flush};
use tracing::{info, warn};

use super::WorkerContext;
use crate::fluss::{Fluss, LocalSnapshot, shared_files};
use crate::storage::UploadFolder;
use crate::tablet::family::with_family;

const POLL: Duration = Duration::from_millis(20);

pub(super) struct Snapshotter {
    assignment: Assignment,
    limits: Arc<Limits>,
    shared: Arc<WorkerContext>,
    /// The files that the steps replaced.
    pub replaced: BTreeSet<u64>,
    pub max_wait: Duration,
    /// Of a snapshot whose commit has not been asked for.
    upload: Option<UploadFolder>,
}

impl Snapshotter {
    pub fn new(assignment: Assignment, limits: Arc<Limits>, shared: Arc<WorkerContext>) -> Self {
        let replaced = BTreeSet::new();
        Self { assignment, limits, shared, replaced, max_wait: Duration::ZERO, upload: None }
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

        let local = fluss.begin_snapshot()?;
        let id = local.id;
        let is_replaced = |name: &&String| {
            file_number(Path::new(name)).is_some_and(|number| self.replaced.contains(&number))
        };
        if let Some(name) = local.files.iter().find(is_replaced) {
            return Err(unfit(id, &format!("it still holds the replaced file {name}")));
        }
        let folder = self.write_record(fluss, local).map_err(not_uploaded)?;
        while !control.is_stopped() {
            if let Some(uploaded) = fluss.upload_snapshot(&folder.uri, POLL)? {
                check(id, &uploaded)?;
                folder.mark_offered(fluss).map_err(not_uploaded)?;
                return Ok(WorkerReply::Uploaded(Snapshot { id, log_offset: uploaded.log_offset }));
            }
        }
        Ok(WorkerReply::Interrupted)
    }

    pub fn commit(&mut self, fluss: &dyn Fluss) -> Result<WorkerReply> {
        // From here on it may be committed whatever we are told, so the coordinator cleans up.
        self.upload = None;
        fluss.commit_snapshot()?;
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

    fn write_record(&mut self, fluss: &dyn Fluss, local: LocalSnapshot) -> Result<UploadFolder> {
        let earlier_files = match &local.earlier_metadata_path {
            Some(path) => shared_files(fluss, path)?,
            None => None,
        };
        let record = SnapshotRecord {
            target: self.assignment.target.clone(),
            snapshot_id: local.id,
            own_folder: local.own_folder,
            shared_folder: local.shared_folder,
            earlier_files: earlier_files.unwrap_or_default(),
        };
        let folder = self.shared.uploads.folder(&self.assignment.operation, &record);
        self.upload = Some(folder.clone());
        folder.create(fluss, &record)?;
        Ok(folder)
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
