//! A live bucket that can panic, or find its disk nearly full.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::picker::Step;
use dredge_engine::{ColumnFamily, Compactor, FamilyLocation, Flush, LiveFile};

use crate::host::{JavaHost, SharedHost};
use crate::real_live;

pub struct JavaColumnFamily(real_live::JavaColumnFamily);

impl JavaColumnFamily {
    pub fn new(host: &JavaHost, steps_at_once: usize) -> Result<Self> {
        real_live::JavaColumnFamily::new(host, steps_at_once).map(Self)
    }

    pub fn host(&self) -> &SharedHost {
        self.0.host()
    }
}

impl ColumnFamily for JavaColumnFamily {
    fn location(&self) -> Result<FamilyLocation> {
        self.0.location()
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        panic_if_on("panic-in-worker");
        self.0.live_files()
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        self.0.properties(names)
    }

    fn free_disk_bytes(&self, folder: &Path) -> Result<u64> {
        if is_on("short-disk") { Ok(1024) } else { self.0.free_disk_bytes(folder) }
    }
}

impl Compactor for JavaColumnFamily {
    fn flush(&self, how: Flush) -> Result<()> {
        self.0.flush(how)
    }

    fn verify(&self, file: &Path) -> Result<()> {
        self.0.verify(file)
    }

    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>> {
        panic_if_on("panic-in-step");
        self.0.compact(step, subcompactions)
    }
}

fn is_on(fault: &str) -> bool {
    Path::new(fault).exists()
}

fn panic_if_on(fault: &str) {
    assert!(!is_on(fault), "a test asked for {fault}");
}
