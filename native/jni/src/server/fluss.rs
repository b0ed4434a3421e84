//! Questions to Fluss. `LentThread.java` and `Caller.java` answer them.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use dredge_cluster::host::{
    Answer, Caller, FileSystem, Fluss, Gate, LocalSnapshot, Probe, Question, Right, Rows, Stamps,
    Tablet,
};
use dredge_core::lsm::{Key, Lsm};
use dredge_core::planner::Wait;
use dredge_core::protocol::BucketId;
use dredge_core::protocol::report::RemoteFile;
use dredge_core::protocol::snapshot::SnapshotState;
use dredge_core::request::Scope;
use dredge_core::units::millis;
use dredge_core::{Mode, Result};
use dredge_engine::{Control, Job, Limits, Outcome};
use serde::Serialize;

use crate::bridge::internal;
use crate::host::{Host, SharedHost};
use crate::live::LiveBucket;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Call<'a> {
    WriteFile { uri: &'a str, base64: String },
    ReadFile { uri: &'a str },
    ListFolders { uri: &'a str },
    ListFiles { uri: &'a str },
    Remove { uri: &'a str },
    Wake { table_id: i64, partition_id: Option<i64>, bucket: u32 },
    Open { table_id: i64, partition_id: Option<i64>, bucket: u32 },
    CheckLeader,
    Guards,
    BytesBefore { keys: &'a [Key] },
    CountStamps { probes: &'a [Probe], offset: usize, old_up_to: i64 },
    HoldSnapshots,
    RepeatSnapshot,
    BeginSnapshot,
    UploadSnapshot { notes: &'a str, patience_ms: u64 },
    CommitSnapshot,
    EndSnapshot,
    Close,
    AskServers { questions: &'a [Question], patience_ms: u64 },
    Authorize { right: Right, scope: &'a Scope },
}

pub struct JavaFluss<'a>(pub &'a Host<'a>);

impl JavaFluss<'_> {
    /// Fluss deletes a closed bucket's files, which the engine would take for damage.
    fn unless_closed<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| self.check_leader().err().unwrap_or(error))
    }
}

impl FileSystem for JavaFluss<'_> {
    fn write(&self, uri: &str, bytes: &[u8]) -> Result<()> {
        self.0.ask(&Call::WriteFile { uri, base64: STANDARD.encode(bytes) })
    }

    fn read(&self, uri: &str) -> Result<Option<Vec<u8>>> {
        let base64: Option<String> = self.0.ask(&Call::ReadFile { uri })?;
        base64.map(|text| STANDARD.decode(text).map_err(internal)).transpose()
    }

    fn folders(&self, uri: &str) -> Result<Vec<String>> {
        self.0.ask(&Call::ListFolders { uri })
    }

    fn files(&self, uri: &str) -> Result<Vec<RemoteFile>> {
        self.0.ask(&Call::ListFiles { uri })
    }

    fn remove(&self, uri: &str) -> Result<()> {
        self.0.ask(&Call::Remove { uri })
    }
}

impl Rows for JavaFluss<'_> {
    fn bytes_before(&self, keys: &[Key]) -> Result<Vec<u64>> {
        self.0.ask(&Call::BytesBefore { keys })
    }

    fn count_stamps(&self, probes: &[Probe], offset: usize, old_up_to: i64) -> Result<Vec<Stamps>> {
        self.0.ask(&Call::CountStamps { probes, offset, old_up_to })
    }
}

impl Fluss for JavaFluss<'_> {
    fn wake(&self, BucketId(table_id, partition_id, bucket): BucketId) -> Result<()> {
        self.0.ask(&Call::Wake { table_id, partition_id, bucket })
    }

    fn open(&self, BucketId(table_id, partition_id, bucket): BucketId) -> Result<Tablet> {
        self.0.ask(&Call::Open { table_id, partition_id, bucket })
    }

    fn check_leader(&self) -> Result<()> {
        self.0.ask(&Call::CheckLeader)
    }

    fn look(&self) -> Result<Lsm> {
        let bucket = LiveBucket::new(self.0, &Job::new(Mode::default()), None)?;
        self.unless_closed(dredge_engine::look_ahead_of_flush(&bucket))
    }

    fn compact(
        &self,
        job: &Job,
        limits: &Limits,
        control: &Control,
        gate: &Gate,
    ) -> Result<Outcome> {
        let guard = |host: &SharedHost, bytes| Ok(gate(host.ask(&Call::Guards)?, bytes));
        let bucket = LiveBucket::new(self.0, job, Some(&guard))?;
        self.unless_closed(dredge_engine::run(&bucket, job, limits, control))
    }

    fn wait_before_flush(&self, limits: &Limits) -> Result<Option<Wait>> {
        let bucket = LiveBucket::new(self.0, &Job::new(Mode::default()), None)?;
        self.unless_closed(dredge_engine::wait_before_flush(&bucket, limits))
    }

    fn hold_snapshots(&self) -> Result<Option<SnapshotState>> {
        self.0.ask(&Call::HoldSnapshots)
    }

    fn repeat_snapshot(&self) -> Result<()> {
        self.0.ask(&Call::RepeatSnapshot)
    }

    fn begin_snapshot(&self) -> Result<LocalSnapshot> {
        self.0.ask(&Call::BeginSnapshot)
    }

    fn upload_snapshot(&self, notes: &str, patience: Duration) -> Result<Option<SnapshotState>> {
        self.0.ask(&Call::UploadSnapshot { notes, patience_ms: millis(patience) })
    }

    fn commit_snapshot(&self) -> Result<()> {
        self.0.ask(&Call::CommitSnapshot)
    }

    fn end_snapshot(&self) -> Result<()> {
        self.0.ask(&Call::EndSnapshot)
    }

    fn close(&self) -> Result<()> {
        self.0.ask(&Call::Close)
    }

    fn ask(&self, questions: &[Question], patience: Duration) -> Result<Vec<Answer>> {
        self.0.ask(&Call::AskServers { questions, patience_ms: millis(patience) })
    }
}

pub struct JavaCaller<'a> {
    pub host: &'a Host<'a>,
    pub principal: String,
}

impl Caller for JavaCaller<'_> {
    fn principal(&self) -> &str {
        &self.principal
    }

    fn may(&self, right: Right, scope: &Scope) -> Result<bool> {
        self.host.ask(&Call::Authorize { right, scope })
    }
}
