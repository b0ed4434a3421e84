//! A column family that is open in the JVM. `RocksDatabase.java` is the other end.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_core::picker::Step;
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, LiveFile};
use dredge_format::FileName;
use serde::Serialize;
use simd_cesu8::mutf8;

use crate::host::{JavaHost, SharedHost};

pub struct JavaColumnFamily {
    host: SharedHost,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum RocksCall<'a> {
    Identity,
    LiveFiles,
    Properties { names: &'a [&'a str] },
    BytesBetween { from: &'a Key, to: &'a Key, in_memtables: bool },
    Flush { how: Flush },
    Verify { path: &'a str },
    Compact { files: Vec<String>, output_level: usize, file_bytes: u64, subcompactions: usize },
}

impl JavaColumnFamily {
    /// Borrows from Java a thread for each step that runs at once, and one for all other calls.
    pub fn new(host: &JavaHost, steps_at_once: usize) -> Result<Self> {
        Ok(Self { host: host.share(steps_at_once + 1)? })
    }

    pub fn host(&self) -> &SharedHost {
        &self.host
    }
}

impl ColumnFamily for JavaColumnFamily {
    fn location(&self) -> Result<FamilyLocation> {
        let location: FamilyLocation = self.host.ask(&RocksCall::Identity)?;
        Ok(FamilyLocation { folder: on_disk(&location.folder), ..location })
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
        self.host.ask(&RocksCall::BytesBetween { from, to, in_memtables: false })
    }

    fn unflushed_bytes(&self) -> Result<u64> {
        let (from, to) = (&Key::default(), &Key(vec![u8::MAX; 32]));
        self.host.ask(&RocksCall::BytesBetween { from, to, in_memtables: true })
    }
}

impl Compactor for JavaColumnFamily {
    fn flush(&self, how: Flush) -> Result<()> {
        self.host.ask(&RocksCall::Flush { how })
    }

    fn verify(&self, path: &Path) -> Result<()> {
        self.host
            .ask(&RocksCall::Verify { path: &mutf8::decode_lossy(path.as_os_str().as_bytes()) })
    }

    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>> {
        let Step { output_level, file_bytes, .. } = *step;
        let files = step.inputs.iter().map(|id| format!("/{}", FileName::Table(*id))).collect();
        let call = RocksCall::Compact { files, output_level, file_bytes, subcompactions };
        let outputs: Vec<PathBuf> = self.host.ask(&call)?;
        Ok(outputs.iter().map(|path| on_disk(path)).collect())
    }

    fn lower_priority(&self) {
        self.host.lower_priority();
    }
}

/// RocksJava names its folders in Java's modified UTF-8, which spells an emoji in other bytes.
fn on_disk(path: &Path) -> PathBuf {
    OsStr::from_bytes(&mutf8::encode(&path.to_string_lossy())).into()
}
