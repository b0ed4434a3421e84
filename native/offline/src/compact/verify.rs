//! `--verify`: the rows before and after, and what a comparison of them cannot show.

use std::collections::BTreeMap;

use dredge_core::{Error, ErrorCode, Result, quoted};
use dredge_format::manifest::Family;
use itertools::Itertools;

use super::{CompactRequest, Preparation, Supervision};
use crate::folder::{Database, SCRATCH_DB, WORK_FOLDER};
use crate::scratch_db::ScratchDb;
use crate::scratch_db::rows::{Digest, Reading, ScanRange};
use crate::setup::Setup;

pub(super) type Digests = BTreeMap<String, Digest>;

pub(super) struct Verifier<'a> {
    pub prepared: &'a Preparation,
    pub request: &'a CompactRequest,
    pub supervision: Supervision<'a>,
}

impl Verifier<'_> {
    pub fn digests(&self, scratch_db: &ScratchDb, database: &Database) -> Result<Digests> {
        let threads = self.request.threads;
        let control = self.supervision.control;
        let reading = Reading { threads, control, refuses_wide_columns: false };
        let digest = |family: &Family| {
            let activity = format!("reading the rows of {}", quoted(&family.label()));
            self.supervision.observer.begins(&activity, 0);
            Ok((family.label(), reading.digest(scratch_db, family, &ScanRange::default())?))
        };
        let families = database.manifest.families.values();
        families.filter(|family| self.is_picked(family)).map(digest).collect()
    }

    /// Reads the folder afresh, and gives the number of rows.
    pub fn compare(&self, before: &Digests) -> Result<u64> {
        let folder = &self.prepared.database.folder;
        let after = Database::read(folder, self.request.wal_dir.as_deref())?;
        let mut setup = Setup::of(&after, &self.request.overrides)?;
        setup.unread_wal.clone_from(&self.prepared.setup.unread_wal);
        let scratch_db =
            ScratchDb::open(&after, &setup, &folder.join(WORK_FOLDER).join(SCRATCH_DB))?;
        let after = self.digests(&scratch_db, &after)?;
        match after.iter().find(|(name, digest)| before.get(*name) != Some(digest)) {
            None => Ok(after.values().map(|digest| digest.rows).sum()),
            Some((name, _)) => Err(Error::new(
                ErrorCode::RowsDiffer,
                format!(
                    "The rows of column family {} differ from those before the compaction. Do not \
                     use the result: restore the database from a backup, and please report this.",
                    quoted(name)
                ),
            )),
        }
    }

    /// Each can follow "Not compared:".
    pub fn gaps(&self) -> Vec<String> {
        let Preparation { database, setup, .. } = self.prepared;
        let mut gaps = vec!["what the owner's own RocksDB reads, and lookups by key".to_owned()];
        if database.wal.elsewhere.is_some() || setup.unread_wal.is_some() && database.wal.bytes > 0
        {
            gaps.push("the writes in the WAL, which is unchanged".into());
        }
        let names = |families: Vec<&Family>| families.iter().map(|f| quoted(&f.label())).join(", ");
        let others = database.manifest.families.values().filter(|family| !self.is_picked(family));
        let others = names(others.collect());
        let kept = names(self.prepared.with_kept_operands().collect());
        if !others.is_empty() {
            gaps.push(format!("the column families {others}"));
        }
        if !kept.is_empty() {
            gaps.push(format!("the merged values in {kept}; their operands are the same"));
        }
        if self.request.overrides.trusts_merge_operator {
            gaps.push("the owner's merge operator with the built-in one of its name".into());
        }
        gaps
    }

    fn is_picked(&self, family: &Family) -> bool {
        self.prepared.picked.iter().any(|picked| picked.family.id == family.id)
    }
}
