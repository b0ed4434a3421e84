//! A bucket of dirty bottom files, one megabyte each, whose faults a test chooses.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use dredge_core::lsm::Key;
use dredge_core::picker::Step;
use dredge_core::{Error, ErrorCode, Result};
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, Host, LiveFile, file_number};
use tempfile::TempDir;

pub const MB: u64 = 1 << 20;

pub enum Fault {
    Status(&'static str),
    Closed,
    Panic,
    /// Reports success, and changes nothing.
    Lie,
}

pub struct Mock {
    folder: TempDir,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// By key.
    files: BTreeMap<u32, LiveFile>,
    last_number: u64,
    version: u64,
    verified: BTreeSet<u64>,
    pub faults: VecDeque<Fault>,
    /// How many flushes RocksDB turns down, as it does when writes have just stopped.
    pub refused_flushes: usize,
    pub free_disk: Option<u64>,
    pub guard: Option<String>,
    pub memtable_bytes: u64,
    /// While it lasts, outputs keep their sequence numbers, and so their dead rows.
    pub has_snapshot: bool,
    pub is_closed: bool,
    pub calls: usize,
    pub listings: usize,
}

impl Mock {
    pub fn new(files: u32) -> Self {
        let mock = Self { folder: tempfile::tempdir().unwrap(), state: Mutex::default() };
        let options = include_str!("../../../format/tests/samples/rocksdb-8.options")
            .replace("RemoveEmptyValueCompactionFilter", "nullptr")
            .replace("base=67108864", "base=1048576");
        fs::write(mock.folder.path().join("OPTIONS-000001"), options).unwrap();
        (0..files).for_each(|key| drop(mock.write(&mut mock.state(), key, 1)));
        mock
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn dirty_files(&self) -> usize {
        self.state().files.values().filter(|file| file.largest_seqno > 0).count()
    }

    fn write(&self, state: &mut State, key: u32, seqno: u64) -> PathBuf {
        state.last_number += 1;
        let path = self.folder.path().join(format!("{:06}.sst", state.last_number));
        fs::write(&path, include_bytes!("../../../format/tests/samples/rocksdb-8.sst")).unwrap();
        let first = Key(key.to_be_bytes().to_vec());
        let file = LiveFile {
            path: path.clone(),
            level: 6,
            bytes: MB,
            last: first.clone(),
            first,
            smallest_seqno: seqno,
            largest_seqno: seqno,
            being_compacted: false,
        };
        if let Some(old) = state.files.insert(key, file) {
            fs::remove_file(old.path).unwrap();
        }
        path
    }
}

impl ColumnFamily for Mock {
    fn location(&self) -> Result<FamilyLocation> {
        Ok(FamilyLocation {
            folder: self.folder.path().into(),
            column_family: Key(b"default".into()),
        })
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        let mut state = self.state();
        state.listings += 1;
        Ok(state.files.values().cloned().collect())
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let State { version, memtable_bytes, is_closed, .. } = *self.state();
        if is_closed {
            return Err(Error::new(ErrorCode::Interrupted, "closed"));
        }
        let value = |name: &&str| match *name {
            "rocksdb.current-super-version-number" => Some(version),
            "rocksdb.cur-size-all-mem-tables" => Some(memtable_bytes + 2048),
            "rocksdb.num-entries-active-mem-table" => Some(memtable_bytes / 100),
            _ => None,
        };
        Ok(names.iter().map(value).collect())
    }

    fn free_disk_bytes(&self, _: &Path) -> Result<u64> {
        Ok(self.state().free_disk.unwrap_or(u64::MAX))
    }
}

impl Compactor for Mock {
    fn flush(&self, _: Flush) -> Result<()> {
        let mut state = self.state();
        if state.refused_flushes > 0 {
            state.refused_flushes -= 1;
            let status = "TryAgain: Writes have been stopped, thus unable to perform manual flush.";
            return Err(Error::new(ErrorCode::StepFailed, status));
        }
        assert!(
            state.free_disk.is_none_or(|free| free >= state.memtable_bytes),
            "the disk is full"
        );
        state.memtable_bytes = 0;
        Ok(())
    }

    fn verify(&self, file: &Path) -> Result<()> {
        self.state().verified.insert(file_number(file).unwrap());
        Ok(())
    }

    fn compact(&self, step: &Step, _: usize) -> Result<Vec<PathBuf>> {
        self.state().calls += 1;
        let fault = self.state().faults.pop_front();
        match fault {
            Some(Fault::Status(words)) => return Err(Error::new(ErrorCode::StepFailed, words)),
            Some(Fault::Closed) => return Err(Error::new(ErrorCode::Interrupted, "closed")),
            Some(Fault::Panic) => panic!("as the test asked"),
            Some(Fault::Lie) => return Ok(Vec::new()),
            None => {}
        }
        let mut state = self.state();
        assert!(step.inputs.iter().all(|number| state.verified.contains(number)));
        state.version += 1;
        let [first, last] = [&step.range.first, &step.range.last]
            .map(|key| u32::from_be_bytes(key.0[..].try_into().unwrap()));
        let seqno = u64::from(state.has_snapshot);
        Ok((first..=last).map(|key| self.write(&mut state, key, seqno)).collect())
    }
}

impl Host for Mock {
    fn reason_to_wait(&self, _: u64) -> Result<Option<String>> {
        Ok(self.state().guard.clone())
    }
}
