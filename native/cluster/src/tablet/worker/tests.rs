//! What a worker refuses to commit, against a Fluss that can be made to misbehave.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use dredge_control::api::{BucketId, OperationId, Options, Request, Resource, Scope};
use dredge_control::records::{Group, Snapshot, Target};
use dredge_control::rules::guards::Guards;
use dredge_control::rules::report::RemoteFile;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::Result;
use dredge_core::lsm::{Key, LsmSettings};
use dredge_core::picker::Step;
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, LiveFile};
use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::fluss::{
    FileSystem, Fluss, LiveFamily, LocalSnapshot, PeerReply, PeerRequest, Probe, Replicas, Right,
    Rows, Stamps, Tablet, Task, Writes,
};
use crate::storage::Uploads;

const MB: u64 = 1 << 20;

/// Holds file 7, of a megabyte, until a step has dropped all its rows.
#[derive(Clone)]
struct FakeFamily {
    folder: Arc<TempDir>,
    calls: Arc<Mutex<Vec<String>>>,
}

impl ColumnFamily for FakeFamily {
    fn location(&self) -> Result<FamilyLocation> {
        Ok(FamilyLocation { folder: self.folder.path().into(), column_family: Key::default() })
    }
    fn settings(&self) -> Result<LsmSettings> {
        Ok(LsmSettings::default())
    }
    fn live_files(&self) -> Result<Vec<LiveFile>> {
        let path = self.folder.path().join("000007.sst");
        std::fs::write(&path, include_bytes!("../../../../format/tests/samples/rocksdb-8.sst"))
            .unwrap();
        let file = LiveFile {
            path,
            level: 6,
            bytes: MB,
            first: Key(vec![1]),
            last: Key(vec![2]),
            smallest_seqno: 1,
            largest_seqno: 1,
            being_compacted: false,
        };
        Ok(Vec::from_iter(self.calls.lock().unwrap().is_empty().then_some(file)))
    }
    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        Ok(vec![None; names.len()])
    }
}

impl Compactor for FakeFamily {
    fn flush(&self, _: Flush) -> Result<()> {
        Ok(())
    }
    fn verify(&self, _: &Path) -> Result<()> {
        Ok(())
    }
    fn compact(&self, _: &Step, _: usize) -> Result<Vec<PathBuf>> {
        self.calls.lock().unwrap().push("step".to_owned());
        Ok(Vec::new())
    }
}

impl LiveFamily for FakeFamily {
    /// Two threads with such a step would cross the limit, and one would not.
    fn guards(&self) -> Result<Guards> {
        Ok(Guards {
            disk_total_bytes: 40 * MB,
            disk_free_bytes: 8 * MB,
            disk_write_limit: Some(0.85),
            ..Guards::default()
        })
    }
    fn writes(&self) -> Result<Writes> {
        unreachable!()
    }
}

/// Its latest snapshot is at offset 100.
struct FakeFluss {
    snapshot_file: &'static str,
    log_offset: i64,
    family: FakeFamily,
}

impl FakeFluss {
    fn note(&self, call: impl Into<String>) -> Result<()> {
        self.family.calls.lock().unwrap().push(call.into());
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
    fn allows(&self, _: &Value, _: Right, _: &Resource) -> Result<bool> {
        unreachable!()
    }
    fn replicas(&self) -> &dyn Replicas {
        unreachable!()
    }
    fn allow_snapshots(&self, _: bool) -> Result<()> {
        unreachable!()
    }
    fn open(&self, _: BucketId) -> Result<Tablet> {
        Ok(Tablet::default())
    }
    fn wake(&self, _: BucketId) -> Result<()> {
        Ok(())
    }
    fn check_leader(&self) -> Result<()> {
        Ok(())
    }
    fn family(&self) -> Result<Box<dyn LiveFamily>> {
        Ok(Box::new(self.family.clone()))
    }
    fn ask(&self, _: &[PeerRequest], _: Duration) -> Result<Vec<PeerReply>> {
        unreachable!()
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
    SnapshotState { is_enabled: true, log_offset, committed_log_offset, ..SnapshotState::default() }
}

/// Compacts and snapshots, then drops the worker. Gives both replies and Fluss's calls.
fn run(
    snapshot_file: &'static str,
    log_offset: i64,
    threads: u32,
    is_connected: bool,
) -> ([WorkerReply; 2], Vec<String>) {
    let family = FakeFamily { folder: tempfile::tempdir().unwrap().into(), calls: Arc::default() };
    let fluss = Arc::new(FakeFluss { snapshot_file, log_offset, family });
    let database = "d".to_owned();
    let table = "t".to_owned();
    let group = Group { database, table, table_id: 1, ..Group::default() };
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
        clearer: None,
    };
    let (sender, replies) = channel();
    let limits = Arc::new(Limits::default());
    let options = Options { max_wait_ms: 1, ..Options::default() };
    let reply = move |reply| sender.send(reply).unwrap();
    let mut worker =
        Worker::start(&fluss, assignment, options.clone(), limits, Arc::new(shared), reply);
    worker.order(Order::Compact(
        Box::new(Request { mode: Default::default(), scope: Scope::Cluster, options }),
        None,
    ));
    worker.order(Order::Snapshot);
    let [_opened, compacted, reply] = [(); 3].map(|()| replies.recv().unwrap());
    drop(worker);
    assert_eq!(replies.recv(), Ok(WorkerReply::Closed));
    let calls = fluss.family.calls.lock().unwrap().clone();
    ([compacted, reply], calls)
}

fn is_refused(reply: &WorkerReply, words: &str) -> bool {
    matches!(reply, WorkerReply::Failed(error) if error.message.contains(words))
}

#[test]
fn a_snapshot_of_the_new_files_is_uploaded() {
    let ([_, reply], calls) = run("000008.sst", 100, 1, true);
    assert_eq!(reply, WorkerReply::Uploaded(Snapshot { id: 5, log_offset: 100 }, None));
    assert_eq!(calls, ["step", "begin", "snapshot.json", "upload", "offered", "close", "remove"]);
}

#[test]
fn a_snapshot_with_a_replaced_file_is_discarded() {
    let ([_, reply], calls) = run("000007.sst", 100, 1, true);
    assert!(is_refused(&reply, "replaced file 000007.sst"), "{reply:?}");
    assert_eq!(calls, ["step", "begin", "end", "close"]);
}

#[test]
fn a_snapshot_behind_the_latest_one_is_discarded() {
    let ([_, reply], calls) = run("000008.sst", 99, 1, true);
    assert!(is_refused(&reply, "less of the log"), "{reply:?}");
    assert_eq!(calls, ["step", "begin", "snapshot.json", "upload", "end", "remove", "close"]);
}

#[test]
fn a_step_leaves_room_below_flusss_disk_limit_for_the_other_threads() {
    let ([reply, _], _) = run("000008.sst", 100, 2, true);
    assert!(is_refused(&reply, "fill the disk to 85%"), "{reply:?}");
}

#[test]
fn without_zookeeper_no_step_or_snapshot_begins() {
    let ([reply, _], calls) = run("000008.sst", 100, 1, false);
    assert!(is_refused(&reply, "the server is not connected to ZooKeeper"), "{reply:?}");
    assert_eq!(calls, ["close"]);
}
