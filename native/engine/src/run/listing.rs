//! The latest listing of live files, and how far it can still be trusted.

use dredge_core::Result;
use dredge_core::lsm::{KeyRange, Lsm};
use dredge_core::picker::Step;

use super::RunContext;
use crate::cache::TablePropertiesCache;

/// From this size on, a listing for every step would be a large part of the run.
const MANY_FILES: usize = 4000;
const MAX_LANES: usize = 16;

pub(super) struct Listing {
    pub lsm: Lsm,
    /// What RocksDB's version counter shows as long as only our steps change the files.
    expected_version: Option<u64>,
    /// Where our steps have changed the files since.
    changed: Vec<KeyRange>,
}

impl Listing {
    pub fn take(context: &RunContext, cache: &mut TablePropertiesCache) -> Result<Self> {
        let before = version(context)?;
        let lsm = cache.list()?;
        let expected_version = version(context)?.filter(|after| Some(*after) == before);
        Ok(Self { lsm, expected_version, changed: Vec::new() })
    }

    /// With many files, steps in several lanes share one listing.
    pub fn lanes(&self, threads: usize) -> usize {
        if self.is_costly() { MAX_LANES.max(threads) } else { threads }
    }

    pub fn changed(&self) -> &[KeyRange] {
        &self.changed
    }

    pub fn is_usable(&self, context: &RunContext) -> Result<bool> {
        Ok(self.expected_version.is_some() && self.expected_version == version(context)?)
    }

    pub fn discard(&mut self) {
        self.expected_version = None;
    }

    pub fn note_completed(&mut self, step: &Step) {
        self.changed.push(step.range.clone());
        // If the listing shows the step's result, its version has counted the step already.
        let listed_before =
            || self.lsm.files().any(|file| step.inputs.first() == Some(&file.number));
        let reusable = self.is_costly() && listed_before();
        self.expected_version = self.expected_version.filter(|_| reusable).map(|number| number + 1);
    }

    fn is_costly(&self) -> bool {
        self.lsm.file_count() >= MANY_FILES
    }
}

/// Goes up by one for each flush and each compaction.
pub(super) fn version(context: &RunContext) -> Result<Option<u64>> {
    Ok(context.properties(["rocksdb.current-super-version-number"])?[0])
}
