//! Questions to Fluss. `LentThread.java` and `Caller.java` answer them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dredge_cluster::fluss::{
    Caller, FileSystem, Fluss, LiveFamily, LocalSnapshot, PeerReply, PeerRequest, Probe, Replica,
    Replicas, Right, Rows, Stamps, Tablet, Writes,
};
use dredge_control::api::{BucketId, Resource};
use dredge_control::rules::guards::Guards;
use dredge_control::rules::report::RemoteFile;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_core::units::millis;
use serde::Serialize;
use serde_json::Value;

use crate::codec::internal;
use crate::host::JavaHost;
use crate::live::JavaColumnFamily;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum FlussCall<'a> {
    WriteFile { uri: &'a str, base64: String },
    ReadFile { uri: &'a str },
    ListFolders { uri: &'a str },
    ListFiles { uri: &'a str },
    Remove { uri: &'a str },
    DataFolders,
    Replica { bucket: BucketId },
    LatestSnapshot { bucket: BucketId },
    RetireFolder { bucket: BucketId, folder: &'a Path, new_name: &'a str },
    RollLog { bucket: BucketId, log_offset: i64 },
    Wake { bucket: BucketId },
    Open { bucket: BucketId },
    CheckLeader,
    Guards,
    Writes,
    BytesBefore { keys: &'a [Key] },
    CountStamps { probes: &'a [Probe], offset: usize, old_up_to: i64 },
    HoldSnapshots,
    RepeatSnapshot,
    AllowSnapshots { is_allowed: bool },
    BeginSnapshot,
    UploadSnapshot { notes: &'a str, timeout_ms: u64 },
    CommitSnapshot,
    EndSnapshot,
    Close,
    AskServers { questions: &'a [PeerRequest], timeout_ms: u64 },
    Authorize { right: Right, resource: &'a Resource },
    Session,
    AuthorizeSession { session: &'a Value, right: Right, resource: &'a Resource },
}

pub struct JavaFluss<'a>(pub &'a JavaHost<'a>);

impl LiveFamily for JavaColumnFamily {
    fn guards(&self) -> Result<Guards> {
        self.host().ask(&FlussCall::Guards)
    }

    fn writes(&self) -> Result<Writes> {
        self.host().ask(&FlussCall::Writes)
    }
}

impl FileSystem for JavaFluss<'_> {
    fn write(&self, uri: &str, bytes: &[u8]) -> Result<()> {
        self.0.ask(&FlussCall::WriteFile { uri, base64: STANDARD.encode(bytes) })
    }

    fn read(&self, uri: &str) -> Result<Option<Vec<u8>>> {
        let base64: Option<String> = self.0.ask(&FlussCall::ReadFile { uri })?;
        base64.map(|text| STANDARD.decode(text).map_err(internal)).transpose()
    }

    fn folders(&self, uri: &str) -> Result<Vec<String>> {
        self.0.ask(&FlussCall::ListFolders { uri })
    }

    fn files(&self, uri: &str) -> Result<Vec<RemoteFile>> {
        self.0.ask(&FlussCall::ListFiles { uri })
    }

    fn remove(&self, uri: &str) -> Result<()> {
        self.0.ask(&FlussCall::Remove { uri })
    }
}

impl Rows for JavaFluss<'_> {
    fn bytes_before(&self, keys: &[Key]) -> Result<Vec<u64>> {
        self.0.ask(&FlussCall::BytesBefore { keys })
    }

    fn count_stamps(&self, probes: &[Probe], offset: usize, old_up_to: i64) -> Result<Vec<Stamps>> {
        self.0.ask(&FlussCall::CountStamps { probes, offset, old_up_to })
    }
}

impl Replicas for JavaFluss<'_> {
    fn data_folders(&self) -> Result<Vec<PathBuf>> {
        self.0.ask(&FlussCall::DataFolders)
    }

    fn replica(&self, bucket: BucketId) -> Result<Option<Replica>> {
        self.0.ask(&FlussCall::Replica { bucket })
    }

    fn latest_snapshot(&self, bucket: BucketId) -> Result<Option<i64>> {
        self.0.ask(&FlussCall::LatestSnapshot { bucket })
    }

    fn retire_folder(&self, bucket: BucketId, folder: &Path, new_name: &str) -> Result<bool> {
        self.0.ask(&FlussCall::RetireFolder { bucket, folder, new_name })
    }

    fn roll_log(&self, bucket: BucketId, log_offset: i64) -> Result<()> {
        self.0.ask(&FlussCall::RollLog { bucket, log_offset })
    }
}

impl Fluss for JavaFluss<'_> {
    fn replicas(&self) -> &dyn Replicas {
        self
    }

    fn allows(&self, session: &Value, right: Right, resource: &Resource) -> Result<bool> {
        self.0.ask(&FlussCall::AuthorizeSession { session, right, resource })
    }

    fn wake(&self, bucket: BucketId) -> Result<()> {
        self.0.ask(&FlussCall::Wake { bucket })
    }

    fn open(&self, bucket: BucketId) -> Result<Tablet> {
        self.0.ask(&FlussCall::Open { bucket })
    }

    fn check_leader(&self) -> Result<()> {
        self.0.ask(&FlussCall::CheckLeader)
    }

    fn family(&self) -> Result<Box<dyn LiveFamily>> {
        Ok(Box::new(JavaColumnFamily::new(self.0, 1)?))
    }

    fn hold_snapshots(&self) -> Result<Option<SnapshotState>> {
        self.0.ask(&FlussCall::HoldSnapshots)
    }

    fn repeat_snapshot(&self) -> Result<()> {
        self.0.ask(&FlussCall::RepeatSnapshot)
    }

    fn allow_snapshots(&self, is_allowed: bool) -> Result<()> {
        self.0.ask(&FlussCall::AllowSnapshots { is_allowed })
    }

    fn begin_snapshot(&self) -> Result<LocalSnapshot> {
        self.0.ask(&FlussCall::BeginSnapshot)
    }

    fn upload_snapshot(&self, notes: &str, timeout: Duration) -> Result<Option<SnapshotState>> {
        self.0.ask(&FlussCall::UploadSnapshot { notes, timeout_ms: millis(timeout) })
    }

    fn commit_snapshot(&self) -> Result<()> {
        self.0.ask(&FlussCall::CommitSnapshot)
    }

    fn end_snapshot(&self) -> Result<()> {
        self.0.ask(&FlussCall::EndSnapshot)
    }

    fn close(&self) -> Result<()> {
        self.0.ask(&FlussCall::Close)
    }

    fn ask(&self, questions: &[PeerRequest], timeout: Duration) -> Result<Vec<PeerReply>> {
        self.0.ask(&FlussCall::AskServers { questions, timeout_ms: millis(timeout) })
    }
}

pub struct JavaCaller<'a> {
    pub host: &'a JavaHost<'a>,
    pub principal: String,
}

impl Caller for JavaCaller<'_> {
    fn principal(&self) -> &str {
        &self.principal
    }

    fn may(&self, right: Right, resource: &Resource) -> Result<bool> {
        self.host.ask(&FlussCall::Authorize { right, resource })
    }

    fn session(&self) -> Result<Value> {
        self.host.ask(&FlussCall::Session)
    }
}
