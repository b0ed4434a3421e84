//! What only the JVM can do. The JNI library implements these traits.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use dredge_control::api::{BucketId, LogRetention, Resource, ServerId};
use dredge_control::rules::guards::Guards;
use dredge_control::rules::report::RemoteFile;
use dredge_control::rules::snapshot::SnapshotState;
use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_core::time::Millis;
use dredge_engine::{ColumnFamily, Compactor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Task = Box<dyn FnOnce(&dyn Fluss) + Send>;

pub trait Threads: Send + Sync {
    /// Runs `task` soon, on a thread of its own that can reach Fluss. Drops it if there is none.
    fn lend(&self, task: Task);
}

/// Fluss's own `FileSystem`, which reaches every scheme that the server can.
pub trait FileSystem {
    fn write(&self, uri: &str, bytes: &[u8]) -> Result<()>;
    fn read(&self, uri: &str) -> Result<Option<Vec<u8>>>;
    /// The names of the folders in a folder.
    fn folders(&self, uri: &str) -> Result<Vec<String>>;
    /// The files in a folder.
    fn files(&self, uri: &str) -> Result<Vec<RemoteFile>>;
    /// A file, or a folder with all in it. One that does not exist is no error.
    fn remove(&self, uri: &str) -> Result<()>;
}

/// Reads a few of a database's rows, past its block cache.
pub trait Rows {
    /// For each key, about how many bytes lie before it.
    fn bytes_before(&self, keys: &[Key]) -> Result<Vec<u64>>;
    /// Each value has a big-endian timestamp at `offset`. Those up to `old_up_to` count as old.
    fn count_stamps(&self, probes: &[Probe], offset: usize, old_up_to: i64) -> Result<Vec<Stamps>>;
}

/// Consecutive rows to read.
#[derive(Debug, Serialize)]
pub struct Probe {
    pub start: Key,
    /// Reading ends here, once it has `min_rows`.
    pub range_end: Key,
    pub end: Option<Key>,
    pub min_rows: usize,
    pub max_rows: usize,
    pub max_bytes: usize,
}

/// What one probe has found.
#[derive(Debug, Deserialize)]
pub struct Stamps {
    /// Of keys and values.
    pub bytes: u64,
    pub old_bytes: u64,
    pub latest_old: Option<i64>,
}

/// The RocksDB of a bucket that this server leads.
pub trait LiveFamily: ColumnFamily + Compactor {
    fn guards(&self) -> Result<Guards>;
    fn writes(&self) -> Result<Writes>;
}

/// How far a bucket's writes have got. Fluss holds one back until its followers have it too.
#[derive(Debug, Deserialize)]
pub struct Writes {
    /// RocksDB has every change below this offset.
    pub log_offset: i64,
    /// RocksDB's number of its latest write, read after that offset.
    pub sequence: u64,
}

/// A TabletServer's buckets, whether it leads them or not.
pub trait Replicas {
    fn data_folders(&self) -> Result<Vec<PathBuf>>;
    /// `None` if the server is no replica of the bucket. Fails while its leader is changing.
    fn replica(&self, bucket: BucketId) -> Result<Option<Replica>>;
    /// The id of the one that a new leader would restore.
    fn latest_snapshot(&self, bucket: BucketId) -> Result<Option<i64>>;
    /// Renames a folder of the bucket, while the server cannot become its leader. False if the
    /// server uses the folder by then.
    fn retire_folder(&self, bucket: BucketId, folder: &Path, new_name: &str) -> Result<bool>;
    /// Has Fluss begin a new segment, if the active one holds rows from below `log_offset`.
    fn roll_log(&self, bucket: BucketId, log_offset: i64) -> Result<()>;
}

#[derive(Debug, Deserialize)]
pub struct Replica {
    pub tablet: Option<OpenTablet>,
    pub retention: LogRetention,
}

#[derive(Debug, Deserialize)]
pub struct OpenTablet {
    pub folder: PathBuf,
    pub leader_epoch: i32,
    /// Of the snapshot that it was restored from, or of a later one of its own.
    pub snapshot_offset: i64,
}

/// A lent thread's way to Fluss. It holds at most one bucket, from `open` to `close`.
///
/// Once the bucket has another leader epoch, every call on it fails as `Interrupted`.
pub trait Fluss: FileSystem + Rows {
    fn replicas(&self) -> &dyn Replicas;
    /// Whether the caller who had this [`Caller::session`] has the right now.
    fn allows(&self, session: &Value, right: Right, resource: &Resource) -> Result<bool>;

    /// Has Fluss reopen a bucket that it has closed as idle, which `open` would refuse.
    fn wake(&self, bucket: BucketId) -> Result<()>;
    /// Fails if this server does not lead the bucket.
    fn open(&self, bucket: BucketId) -> Result<Tablet>;
    fn check_leader(&self) -> Result<()>;
    /// Of whichever bucket is open when it is asked. It runs one step at a time.
    fn family(&self) -> Result<Box<dyn LiveFamily>>;
    /// Takes the bucket's snapshot timer from Fluss. `None` while one of Fluss's own is under way.
    fn hold_snapshots(&self) -> Result<Option<SnapshotState>>;
    /// With the timer held: lets Fluss take its next snapshot even if nothing is written.
    fn repeat_snapshot(&self) -> Result<()>;
    /// With the timer held: whether Fluss ever gets it back. It does unless this says no.
    fn allow_snapshots(&self, is_allowed: bool) -> Result<()>;
    /// With the timer held: takes a local snapshot.
    fn begin_snapshot(&self) -> Result<LocalSnapshot>;
    /// Starts the upload, or goes on waiting for it. `None` if it takes longer than `timeout`.
    /// Before it creates a shared file, it creates an empty one of that name in the folder `notes`.
    fn upload_snapshot(&self, notes: &str, timeout: Duration) -> Result<Option<SnapshotState>>;
    /// Returns once Fluss has confirmed the commit.
    fn commit_snapshot(&self) -> Result<()>;
    /// Stops the upload of a snapshot that `commit_snapshot` was not called for, and gives Fluss
    /// its snapshot timer back. Another snapshot can then begin.
    fn end_snapshot(&self) -> Result<()>;
    /// Ends any snapshot too. Harmless without a bucket.
    fn close(&self) -> Result<()>;

    /// Sends all requests at once, over Fluss's internal listener, and so with every right.
    fn ask(&self, requests: &[PeerRequest], timeout: Duration) -> Result<Vec<PeerReply>>;
}

/// A bucket at the moment when it was opened.
#[derive(Debug, Default, Deserialize)]
pub struct Tablet {
    /// Its database holds every change below this offset.
    pub log_offset: i64,
    pub log_end_offset: i64,
    pub leader_epoch: i32,
    /// No earlier than its last write.
    pub last_write: Millis,
    /// Fluss does not count the rows of every table.
    pub rows: Option<u64>,
    pub snapshot_bytes: u64,
    /// `None` also if this Fluss stores timestamps in a way that Dredge does not know.
    pub row_ttl: Option<RowTtl>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RowTtl {
    pub millis: u64,
    /// Where each value has its timestamp.
    pub timestamp_offset: usize,
}

/// Where a server's internal listener is.
#[derive(Clone, Debug, Serialize)]
pub struct Peer {
    /// The coordinator has none.
    pub id: Option<ServerId>,
    pub host: String,
    pub port: u16,
}

#[derive(Debug, Serialize)]
pub struct PeerRequest {
    pub peer: Peer,
    pub request: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PeerReply {
    Reply(String),
    /// Fluss itself turned the request down, so Dredge is not in that server.
    Refusal(String),
    Silence(String),
}

#[derive(Debug, Deserialize)]
pub struct LocalSnapshot {
    pub id: i64,
    pub files: Vec<String>,
    /// In remote storage.
    pub own_folder: String,
    pub shared_folder: String,
}

/// Whoever sent a request, as Fluss has authenticated them.
pub trait Caller {
    fn principal(&self) -> &str;
    fn may(&self, right: Right, resource: &Resource) -> Result<bool>;
    /// Their principal, address and listener, for a later check of their rights.
    fn session(&self) -> Result<Value>;
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Right {
    Alter,
    Describe,
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Alter => "ALTER",
            Self::Describe => "DESCRIBE",
        })
    }
}
