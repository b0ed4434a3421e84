//! A column family that is open in the JVM, as a [`Bucket`]. `RocksDatabase.java` is the other end.

use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_core::planner::Step;
use dredge_engine::{Bucket, Identity, Job, LiveFile};
use serde::Serialize;

use crate::host::{Host, SharedHost};

/// Gets the extra disk that the next step needs, and answers as [`Bucket::guard`] does.
pub type Guard<'a> = dyn Fn(&SharedHost, u64) -> Result<Option<String>> + Sync + 'a;

pub struct LiveBucket<'a> {
    host: SharedHost,
    guard: Option<&'a Guard<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Call<'a> {
    Identity,
    LiveFiles,
    Properties { names: &'a [&'a str] },
    Flush,
    Verify { path: &'a Path },
    Compact { files: Vec<String>, output_level: usize, file_bytes: u64, subcompactions: usize },
}

impl<'a> LiveBucket<'a> {
    /// Borrows from Java a thread for each of the job's steps, and one for all other questions.
    pub fn new(host: &Host, job: &Job, guard: Option<&'a Guard<'a>>) -> Result<Self> {
        Ok(Self { host: host.share(job.threads.max(1) + 1)?, guard })
    }
}

impl Bucket for LiveBucket<'_> {
    fn identity(&self) -> Result<Identity> {
        self.host.ask(&Call::Identity)
    }

    fn live_files(&self) -> Result<Vec<LiveFile>> {
        self.host.ask(&Call::LiveFiles)
    }

    fn properties(&self, names: &[&str]) -> Result<Vec<Option<u64>>> {
        let texts: Vec<Option<String>> = self.host.ask(&Call::Properties { names })?;
        Ok(texts.into_iter().map(|text| text?.parse().ok()).collect())
    }

    fn flush(&self) -> Result<()> {
        self.host.ask(&Call::Flush)
    }

    fn verify(&self, path: &Path) -> Result<()> {
        self.host.ask(&Call::Verify { path })
    }

    fn compact(&self, step: &Step, subcompactions: usize) -> Result<Vec<PathBuf>> {
        let Step { output_level, file_bytes, .. } = *step;
        let files = step.inputs.iter().map(|number| format!("/{number:06}.sst")).collect();
        self.host.ask(&Call::Compact { files, output_level, file_bytes, subcompactions })
    }

    fn lower_priority(&self) {
        self.host.lower_priority();
    }

    fn guard(&self, disk_bytes: u64) -> Result<Option<String>> {
        self.guard.map_or(Ok(None), |guard| guard(&self.host, disk_bytes))
    }
}
