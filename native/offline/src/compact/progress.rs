//! The progress file, from which a run goes on after a crash.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dredge_core::Mode;
use dredge_core::picker::ResumePoint;
use dredge_format::FileName;
use dredge_format::manifest::Manifest;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{CompactRequest, FamilyReport};
use crate::folder::{Database, WORK_FOLDER};
use crate::scratch_db::rows::Digest;
use crate::{EngineReport, record};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ProgressFile {
    request: SavedRequest,
    /// The database is as this run left it only while one of these is its MANIFEST.
    manifests: [u64; 2],
    last_sequence: u64,
    /// The number and size of each live file that this run wrote.
    outputs: Vec<(u64, u64)>,
    /// Files from this number on are this run's.
    pub first_number: u64,
    pub bytes_before: u64,
    /// Of each column family's rows at the start, under `--verify`.
    pub digests: BTreeMap<String, Digest>,
    pub finished: Vec<FamilyReport>,
    /// In the column family after those.
    pub position: Option<ResumePoint>,
    #[serde(default)]
    pub engine: EngineReport,
}

/// The parts of a request that decide what is done. Threads and limits may change between runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SavedRequest {
    mode: Mode,
    column_families: Vec<String>,
    set: Vec<String>,
    verify: bool,
    /// The digests depend on it. Where it is missing, they leave out wide columns too.
    #[serde(default)]
    digests_trust_operator: Option<bool>,
}

impl SavedRequest {
    fn of(request: &CompactRequest) -> Self {
        Self {
            mode: request.mode,
            column_families: request.column_families.iter().cloned().sorted().dedup().collect(),
            set: request.changes.iter().map(ToString::to_string).collect(),
            verify: request.verify,
            digests_trust_operator: request
                .verify
                .then_some(request.overrides.trusts_merge_operator),
        }
    }
}

impl ProgressFile {
    pub fn path(folder: &Path) -> PathBuf {
        folder.join(WORK_FOLDER).join("progress.json")
    }

    pub fn new(request: &CompactRequest, database: &Database, first_number: u64) -> Self {
        Self {
            request: SavedRequest::of(request),
            manifests: [0; 2],
            last_sequence: 0,
            outputs: Vec::new(),
            first_number,
            bytes_before: database.bytes(),
            digests: BTreeMap::new(),
            finished: Vec::new(),
            position: None,
            engine: EngineReport::default(),
        }
    }

    /// The error is a clause on the file, such as "is damaged".
    pub fn load(request: &CompactRequest, database: &Database) -> Result<Option<Self>, String> {
        let Some(saved) = record::read::<Self>(&Self::path(&database.folder))? else {
            return Ok(None);
        };
        let manifest = &database.manifest;
        if saved.request.verify && saved.request.digests_trust_operator.is_none() {
            return Err("has an earlier Dredge's digests, which cover less of each row".into());
        }
        if saved.request != SavedRequest::of(request) {
            return Err("is that of a run with other settings".into());
        }
        if !saved.manifests.contains(&database.current.number())
            || saved.last_sequence != manifest.last_sequence
        {
            return Err("does not match the database, which has been opened since".into());
        }
        // A step can have replaced some in the moment before the file was written again.
        let live: BTreeMap<u64, u64> = manifest.tables().map(|t| (t.number, t.bytes)).collect();
        let is_there = |(number, bytes): &&(u64, u64)| {
            live.get(number).map_or(manifest.replaced.contains(number), |size| size == bytes)
        };
        match saved.outputs.iter().find(|output| !is_there(output)) {
            Some((number, _)) => Err(format!(
                "does not match the database, which lacks {}",
                FileName::Table(*number)
            )),
            None => Ok(Some(saved)),
        }
    }

    /// Whether an unfinished run, of any request, wrote the database's MANIFEST.
    pub fn wrote_manifest_of(database: &Database) -> bool {
        let saved = record::read::<Self>(&Self::path(&database.folder)).ok().flatten();
        saved.is_some_and(|saved| {
            let [_, own] = saved.manifests;
            own == database.current.number()
                && saved.last_sequence == database.manifest.last_sequence
        })
    }

    pub fn note_files(&mut self, manifest: &Manifest, names: [FileName; 2]) {
        let ours = manifest.tables().filter(|table| table.number >= self.first_number);
        self.outputs = ours.map(|table| (table.number, table.bytes)).collect();
        self.manifests = names.map(FileName::number);
        self.last_sequence = manifest.last_sequence;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_format_1() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/progress-1.json");
        let progress: ProgressFile = record::read(Path::new(path)).unwrap().unwrap();
        assert!(progress.position.is_some_and(|position| position.report.steps > 0));
        assert!(!progress.outputs.is_empty() && progress.digests["default"].rows > 0);
    }
}
