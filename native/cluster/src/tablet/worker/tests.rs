//! What a worker refuses to commit, against a Fluss that can be made to misbehave.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use dredge_control::api::{BucketId, OperationId, Options, Request, Scope};
use dredge_control::records::{Group, Snapshot, Target};
use dredge_control::rules::guards::Guards;
use dredge_control::rules::report::RemoteFile;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::Result;
use dredge_core::lsm::{Key, Lsm};
use dredge_core::picker::{ResumePoint, Wait};
use dredge_engine::{Job, RunOutcome};

use super::*;
use crate::fluss::{
    FileSystem, Fluss, Gate, LocalSnapshot, PeerReply, PeerRequest, Probe, Rows, Stamps, Tablet,
    Task,
};
use crate::storage::Uploads;

/// Its steps replace file 7, and its latest snapshot is at offset 100.
struct FakeFluss {
    snapshot_file: &'static str,
    log_offset: i64,
    calls: Mutex<Vec<String>>,
}

impl FakeFluss {
    fn note(&self, call: impl Into<String>) -> Result<()> {
        self.calls.lock().unwrap().push(call.into());
        Ok(())
    }
}

impl Threads for Arc<FakeFluss> {
    fn lend(&self, task: Task) {
        let fluss = self.clone();
        std::thread::spawn(move || task(&*fluss));
    }
}

impl FileSystem for FakeFluss {
    fn write(&self, uri: &str, _: &[u8]) -> Result<()> {
        self.note(uri.rsplit('/').next().unwrap())
    }
    fn read(&self, _: &str) -> Result<Option<Vec<u8>>> {
        unreachable!()
    }
    fn folders(&self, _: &str) -> Result<Vec<String>> {
        unreachable!()
    }
    fn files(&self, _: &str) -> Result<Vec<RemoteFile>> {
        Ok(Vec::new())
    }
    fn remove(&self, _: &str) -> Result<()> {
        self.note("remove")
    }
}

impl Rows for FakeFluss {
    fn bytes_before(&self, _: &[Key]) -> Result<Vec<u64>> {
        unreachable!()
    }
    fn count_stamps(&self, _: &[Probe], _: usize, _: i64) -> Result<Vec<Stamps>> {
        unreachable!()
    }
}

impl Fluss for FakeFluss {
    fn open(&self, _: BucketId) -> Result<Tablet> {
        Ok(Tablet::default())
    }
    fn wake(&self, _: BucketId) -> Result<()> {
        Ok(())
    }
    fn check_leader(&self) -> Result<()> {
        unreachable!()
    }
    fn read_lsm(&self) -> Result<Lsm> {
        unreachable!()
    }
    fn ask(&self, _: &[PeerRequest], _: Duration) -> Result<Vec<PeerReply>> {
        unreachable!()
    }
    fn compact(&self, _: &Job, _: &Limits, _: &RunControl, gate: &Gate) -> Result<RunOutcome> {
        // Two threads with such a step would cross the limit, and one would not.
        let (disk_total_bytes, disk_free_bytes, disk_write_limit) = (1000, 200, Some(0.85));
        let guards =
            Guards { disk_total_bytes, disk_free_bytes, disk_write_limit, ..Guards::default() };
        self.note(gate(guards, 30).unwrap_or("step".to_owned()))?;
        Ok(RunOutcome {
            finished: true,
            position: ResumePoint::default(),
            inputs: BTreeSet::from([7]),
        })
    }
    fn wait_before_flush(&self, _: &Limits) -> Result<Option<Wait>> {
        Ok(None)
    }
    fn hold_snapshots(&self) -> Result<Option<SnapshotState>> {
        Ok(Some(at_offset(100)))
    }
    fn repeat_snapshot(&self) -> Result<()> {
        unreachable!()
    }
    fn begin_snapshot(&self) -> Result<LocalSnapshot> {
        self.note("begin")?;
        Ok(LocalSnapshot {
            id: 5,
            files: vec!["CURRENT".into(), self.snapshot_file.into()],
            own_folder: "snap-5".into(),
            shared_folder: "shared".into(),
            earlier_metadata_path: None,
        })
    }
    fn upload_snapshot(&self, _: &str, _: Duration) -> Result<Option<SnapshotState>> {
        self.note("upload")?;
        Ok(Some(at_offset(self.log_offset)))
    }
    fn commit_snapshot(&self) -> Result<()> {
        self.note("commit")
    }
    fn end_snapshot(&self) -> Result<()> {
        self.note("end")
    }
    fn close(&self) -> Result<()> {
        self.note("close")
    }
}

fn at_offset(log_offset: i64) -> SnapshotState {
    let committed_log_offset = Some(100);
    SnapshotState { is_enabled: true, log_offset, committed_log_offset, id_ranges: Vec::new() }
}

/// Compacts and snapshots, then drops the worker. Gives the snapshot's reply and Fluss's calls.
fn run(
    snapshot_file: &'static str,
    log_offset: i64,
    threads: u32,
    is_connected: bool,
) -> (WorkerReply, Vec<String>) {
    let fluss = Arc::new(FakeFluss { snapshot_file, log_offset, calls: Mutex::default() });
    let (database, table) = ("d".to_owned(), "t".to_owned());
    let group = Group {
        database,
        table,
        partition: None,
        table_id: 1,
        partition_id: None,
        remote_data_dir: None,
        unknown: Default::default(),
    };
    let assignment = Assignment {
        operation: OperationId::new(0, &[0; 10]),
        target: Target { index: 0, group, bucket: 0 },
        final_snapshots: 1,
        resume: None,
        unknown: Default::default(),
    };
    let shared = WorkerContext {
        is_connected: Box::new(move || is_connected),
        task_threads: threads,
        uploads: Uploads::new("remote"),
    };
    let (sender, replies) = channel();
    let limits = Arc::new(Limits::new(None, 1000));
    let mut worker = Worker::start(&fluss, assignment, limits, Arc::new(shared), move |reply| {
        sender.send(reply).unwrap();
    });
    let options = Options { max_wait_ms: 1, ..Options::default() };
    worker.order(Order::Compact(
        Request { mode: Default::default(), scope: Scope::Cluster, options },
        None,
    ));
    worker.order(Order::Snapshot);
    let reply = replies.iter().nth(2).unwrap();
    drop(worker);
    assert_eq!(replies.recv(), Ok(WorkerReply::Closed));
    let calls = fluss.calls.lock().unwrap().clone();
    (reply, calls)
}

fn is_refused(reply: &WorkerReply, words: &str) -> bool {
    matches!(reply, WorkerReply::Failed(error) if error.message.contains(words))
}

#[test]
fn a_snapshot_of_the_new_files_is_uploaded() {
    let (reply, calls) = run("000008.sst", 100, 1, true);
    assert_eq!(reply, WorkerReply::Uploaded(Snapshot { id: 5, log_offset: 100 }));
    assert_eq!(calls, ["step", "begin", "snapshot.json", "upload", "offered", "close", "remove"]);
}

#[test]
fn a_snapshot_with_a_replaced_file_is_discarded() {
    let (reply, calls) = run("000007.sst", 100, 1, true);
    assert!(is_refused(&reply, "replaced file 000007.sst"), "{reply:?}");
    assert_eq!(calls, ["step", "begin", "end", "close"]);
}

#[test]
fn a_snapshot_behind_the_latest_one_is_discarded() {
    let (reply, calls) = run("000008.sst", 99, 1, true);
    assert!(is_refused(&reply, "less of the log"), "{reply:?}");
    assert_eq!(calls, ["step", "begin", "snapshot.json", "upload", "end", "remove", "close"]);
}

#[test]
fn a_step_leaves_room_below_flusss_disk_limit_for_the_other_threads() {
    assert!(run("000008.sst", 100, 2, true).1[0].contains("fill the disk to 85%"));
}

#[test]
fn without_zookeeper_no_step_or_snapshot_begins() {
    let (_, calls) = run("000008.sst", 100, 1, false);
    assert_eq!(calls, ["the server is not connected to ZooKeeper", "close"]);
}
