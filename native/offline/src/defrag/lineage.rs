//! The record in each output: what it was made from, and how far it is from its base.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use dredge_core::Result;
use dredge_format::{FileName, sst};
use serde::{Deserialize, Serialize};

use crate::errors::Doing;
use crate::folder::{Database, Fingerprint};
use crate::scratch_db::rows::Digest;

/// A lookup may visit a file of each difference.
const MAX_DIFFERENCES: u32 = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Lineage {
    pub moment: CheckpointId,
    #[serde(with = "hex")]
    pub prefix: Vec<u8>,
    /// Of the rows, by the name of their column family in hexadecimal.
    pub digests: BTreeMap<String, Digest>,
    /// The input and the output as they were. Their owner may have changed either since.
    pub input: Fingerprint,
    pub output: Fingerprint,
    pub distance: Distance,
}

/// How many checkpoints since the base have added files, and how much they have added.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Distance {
    base: Amount,
    differences: u32,
    added: Amount,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Amount {
    pub rows: u64,
    pub bytes: u64,
}

/// Which database a checkpoint was taken of, and when. Opening it changes neither.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CheckpointId {
    /// A checkpoint has no IDENTITY file, but each SST file names the database that wrote it. There
    /// are several if the database was ever restored.
    pub database_ids: BTreeSet<String>,
    pub last_sequence: u64,
}

impl Lineage {
    pub fn path(output: &Path) -> PathBuf {
        output.join("dredge-defrag.json")
    }

    pub fn rows(&self) -> u64 {
        self.digests.values().map(|digest| digest.rows).sum()
    }
}

impl Distance {
    pub fn at(base: Amount) -> Self {
        Self { base, differences: 0, added: Amount::default() }
    }

    pub fn after(self, more: Amount) -> Self {
        let added =
            Amount { rows: self.added.rows + more.rows, bytes: self.added.bytes + more.bytes };
        Self { base: self.base, differences: self.differences + u32::from(more.rows > 0), added }
    }

    pub fn is_crowded(self) -> bool {
        self.differences >= MAX_DIFFERENCES
    }

    /// Beyond half of the base, scans would largely step over dead rows.
    pub fn is_large(self) -> bool {
        self.added.rows > self.base.rows / 2 || self.added.bytes > self.base.bytes / 2
    }
}

impl CheckpointId {
    /// Reads at most `files` files.
    pub fn of(database: &Database, files: usize) -> Result<Self> {
        let mut ids = BTreeSet::from_iter(database.manifest.database_id.clone());
        for table in database.manifest.tables().take(files) {
            let path = FileName::Table(table.number).within(&database.folder);
            let id = File::open(&path).and_then(|mut file| sst::database_id(&mut file));
            ids.extend(id.doing("read", &path)?);
        }
        let database_ids = ids.iter().map(|id| String::from_utf8_lossy(id).into_owned()).collect();
        Ok(Self { database_ids, last_sequence: database.last_sequence()? })
    }

    /// One that has no files could be of any database.
    pub fn is_of_other_database(&self, ids: &BTreeSet<String>) -> bool {
        !ids.is_empty() && !self.database_ids.is_empty() && self.database_ids.is_disjoint(ids)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_format_1() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/defrag-1.json");
        let lineage: Lineage = crate::record::read(Path::new(path)).unwrap().unwrap();
        assert_eq!((lineage.rows(), lineage.prefix.len()), (2971, 0));
        assert!(!lineage.distance.is_large() && !lineage.moment.database_ids.is_empty());
    }
}
