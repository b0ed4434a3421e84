//! A column family that is open in the JVM, as a [`ColumnFamily`]. `RocksDatabase.java` is the other end.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_core::picker::Step;
use dredge_engine::{ColumnFamily, FamilyLocation, Flush, Job, LiveFile};
use serde::Serialize;
use simd_cesu8::mutf8;

use crate::host::{JavaHost, SharedHost};

/// Gets the extra disk that the next step needs, and answers as [`ColumnFamily::guard`] does.
pub type Guard<'a> = dyn Fn(&SharedHost, u64) -> Result<Option<String>> + Sync + 'a;

pub struct JavaColumnFamily<'a> {
    host: SharedHost,
    guard: Option<&'a Guard<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum RocksCall<'a> {
    Identity,
    LiveFiles,
    Properties { names: &'a [&'a str] },
    BytesBetween { from: &'a Key, to: &'a Key },
    Flush { how: Flush },
    Verify { path: &'a str },
    Compact { files: Vec<String>, output_level: usize, file_bytes: u64, subcompactions: usize },
}

impl<'a> JavaColumnFamily<'a> {
    /// Borrows from Java a thread for each of the job's steps, and one for all other questions.
    pub fn new(host: &JavaHost, job: &Job, guard: Option<&'a Guard<'a>>) -> Result<Self> {
        Ok(Self { host: host.share(job.threads.max(1) + 1)?, guard })
    }
}

impl ColumnFamily for JavaColumnFamily<'_> {
    fn identity(&self) -> Result<FamilyLocation> {
        let identity: FamilyLocation = self.host.ask(&RocksCall::Identity)?;
        Ok(FamilyLocation { folder: on_disk(&identity.folder), ..identity })
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        let files: Vec<LiveFile> = self.host.ask(&RocksCall::LiveFiles)?;
        Ok(files.into_iter().map(|file| LiveFile { path: on_disk(&file.path), ..file }).collect())
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let texts: Vec<Option<String>> = self.host.ask(&RocksCall::Properties { names })?;
        Ok(texts.into_iter().map(|text| text?.parse().ok()).collect())
    }

    fn bytes_between(&self, from: &Key, to: &Key) -> Result<u64> {
        self.host.ask(&RocksCall::BytesBetween { from, to })
    }

    fn flush(&self, how: Flush) -> Result<()> {
        self.host.ask(&RocksCall::Flush { how })
    }

    fn verify(&self, path: &Path) -> Result<()> {
        self.host
            .ask(&RocksCall::Verify { path: &mutf8::decode_lossy(path.as_os_str().as_bytes()) })
    }

    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>> {
        let Step { output_level, file_bytes, .. } = *step;
        let files = step.inputs.iter().map(|number| format!("/{number:06}.sst")).collect();
        let call = RocksCall::Compact { files, output_level, file_bytes, subcompactions };
        let outputs: Vec<PathBuf> = self.host.ask(&call)?;
        Ok(outputs.iter().map(|path| on_disk(path)).collect())
    }

    fn lower_priority(&self) {
        self.host.lower_priority();
    }

    fn guard(&self, disk_bytes: u64) -> Result<Option<String>> {
        self.guard.map_or(Ok(None), |guard| guard(&self.host, disk_bytes))
    }
}

/// RocksJava names its folders in Java's modified UTF-8, which spells an emoji in other bytes.
fn on_disk(path: &Path) -> PathBuf {
    OsStr::from_bytes(&mutf8::encode(&path.to_string_lossy())).into()
}
