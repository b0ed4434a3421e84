//! Makes one output: a base, or its predecessor's files and the difference.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dredge_core::{Error, ErrorCode, Result, quoted};
use dredge_format::manifest::{Family, Manifest};

use super::chain::{Link, OTHER_SOURCE};
use super::delta::Delta;
use super::difference::{Comparison, pieces};
use super::lineage::{Amount, CheckpointId, Distance, Lineage};
use super::{BaseReason, DefragRequest, DefragWork};
use crate::compact::stage::StagingFolder;
use crate::compact::{Picked, Preparation, into_stage};
use crate::errors::{Doing, stopped};
use crate::folder::{Database, Locks};
use crate::scratch_db::rows::{Digest, Reading, ScanRange};
use crate::scratch_db::{Publisher, ScratchDb};
use crate::{Engine, EngineReport, Supervision, record};

/// RocksDB delays writes from 20 on.
const MAX_L0_FILES: u64 = 16;
const DIFFERENCE_FILE_BYTES: u64 = 256 << 20;

pub(super) struct Builder<'a> {
    pub request: &'a DefragRequest,
    pub scratch: &'a Path,
    pub supervision: Supervision<'a>,
}

/// A checkpoint, open for reading.
struct OpenCheckpoint {
    prepared: Preparation,
    scratch_db: ScratchDb,
}

struct Predecessor {
    output: Database,
    distance: Distance,
    /// Its input's files, if they are known to hold just the rows of its output.
    files: Option<Manifest>,
    _locks: Locks,
}

/// What has been put into the stage.
#[derive(Default)]
struct Staged {
    /// Of the input's rows, by column family.
    digests: BTreeMap<String, Digest>,
    puts: u64,
    deletes: u64,
    bytes: u64,
    rows_skipped: u64,
}

/// The value, or the reason why the output must be a base instead.
type OrBase<T> = Result<std::result::Result<T, BaseReason>>;

impl Builder<'_> {
    pub fn build(&self, link: &Link, predecessor: Option<&Link>) -> Result<(Lineage, DefragWork)> {
        if self.supervision.control.is_stopped() {
            return Err(stopped());
        }
        let _locks = Locks::for_reading(&link.input)?;
        let stage = StagingFolder::at(&self.scratch.join("stage"), &link.output)?;
        let input = self.open(link)?;

        self.announce("comparing", link);
        let because = match self.predecessor(predecessor, &input)? {
            Err(because) => because,
            Ok(old) => {
                let attempt = self.build_on(&old, link, &input, &stage);
                match attempt.map_err(|error| stage.blame_source(error, &old.output))? {
                    Ok(built) => return stage.complete().map(|()| built),
                    Err(because) => because,
                }
            }
        };
        self.announce("writing a base from", link);
        let (staged, engine) = self.stage_base(&input, &stage)?;
        let base = Amount { rows: staged.rows(), bytes: staged.bytes };
        let lineage = self.seal(link, &input, &stage, &staged, Distance::at(base))?;
        stage
            .complete()
            .map(|()| (lineage, DefragWork::Base { because, bytes: base.bytes, engine }))
    }

    /// An input whose files have changed since its output was made must still have the same rows.
    pub fn confirm(&self, link: &Link, lineage: &Lineage) -> Result<()> {
        if Database::read(&link.input, None)?.fingerprint() == lineage.input {
            return Ok(());
        }
        let _locks = Locks::for_reading(&link.input)?;
        self.announce("reading the rows of", link);
        fs::create_dir_all(self.scratch).doing("create", self.scratch)?;
        match self.digests(&self.open(link)?)? == lineage.digests {
            true => Ok(()),
            false => Err(link.is_taken(OTHER_SOURCE)),
        }
    }

    fn open(&self, link: &Link) -> Result<OpenCheckpoint> {
        let prepared = link.prepare(self.request)?;
        let database = &prepared.database;
        let setup = &prepared.setup;
        let scratch_db = ScratchDb::open(database, setup, &self.scratch.join("input"))?;
        Ok(OpenCheckpoint { prepared, scratch_db })
    }

    fn digests(&self, input: &OpenCheckpoint) -> Result<BTreeMap<String, Digest>> {
        let digest = |Picked { family, .. }: &Picked| {
            let range = self.keys_kept(family);
            Ok((
                hex::encode(&family.name),
                self.reading().digest(&input.scratch_db, family, &range)?,
            ))
        };
        input.prepared.picked.iter().map(digest).collect()
    }

    fn build_on(
        &self,
        old: &Predecessor,
        link: &Link,
        input: &OpenCheckpoint,
        stage: &StagingFolder,
    ) -> OrBase<(Lineage, DefragWork)> {
        let staged = match self.stage_rows(input, Some(old), stage)? {
            Ok(staged) => staged,
            Err(because) => return Ok(Err(because)),
        };
        let Staged { puts, deletes, bytes, rows_skipped, .. } = staged;
        let distance = old.distance.after(Amount { rows: puts + deletes, bytes });
        let lineage = self.seal(link, input, stage, &staged, distance)?;
        Ok(Ok((lineage, DefragWork::Difference { puts, deletes, bytes, rows_skipped })))
    }

    /// Verifies the stage, and adds its record.
    fn seal(
        &self,
        link: &Link,
        input: &OpenCheckpoint,
        stage: &StagingFolder,
        staged: &Staged,
        distance: Distance,
    ) -> Result<Lineage> {
        self.announce("verifying", link);
        let output = self.verify(input, stage, &staged.digests)?;
        let lineage = Lineage {
            moment: CheckpointId::of(&input.prepared.database, usize::MAX)?,
            prefix: self.request.prefix.clone(),
            digests: staged.digests.clone(),
            input: input.prepared.database.fingerprint(),
            output: output.fingerprint(),
            distance,
        };
        record::write(&Lineage::path(&stage.folder()), &lineage, output.ownership)?;
        Ok(lineage)
    }

    /// Without the rows of its hidden column family, RocksDB would hang when it opens the output.
    fn keys_kept(&self, family: &Family) -> ScanRange {
        ScanRange::under(if family.is_hidden() { &[] } else { &self.request.prefix })
    }

    fn announce(&self, doing: &str, link: &Link) {
        self.supervision.observer.begins(&format!("{doing} {}", quoted(&link.name)), 0);
    }

    fn reading(&self) -> Reading<'_> {
        let threads = self.request.threads;
        let control = self.supervision.control;
        Reading { threads, control, refuses_wide_columns: true }
    }

    fn predecessor(&self, link: Option<&Link>, input: &OpenCheckpoint) -> OrBase<Predecessor> {
        let Some((link, lineage)) = link.and_then(|link| Some((link, link.lineage.as_ref()?)))
        else {
            return Ok(Err(BaseReason::First));
        };
        if input.prepared.with_kept_operands().next().is_some() {
            return Ok(Err(BaseReason::MergeOperands));
        }
        let _locks = Locks::for_reading(&link.output)?;
        let mut output = Database::read(&link.output, Some(&link.output))?;
        let new = &input.prepared.database;
        output.options.collects_all_blobs = new.options.collects_all_blobs;
        let differs = |family: &Family| {
            output.manifest.families.contains_key(&family.id)
                && output.options.settings(family) != new.options.settings(family)
        };
        if output.options.version != new.options.version
            || new.manifest.families.values().any(differs)
        {
            return Ok(Err(BaseReason::OptionsChanged));
        } else if lineage.distance.is_crowded() {
            return Ok(Err(BaseReason::ManyDifferences));
        } else if output.wal.bytes > 0 {
            return Ok(Err(BaseReason::PredecessorChanged));
        }
        let old = Database::read(&link.input, None)?;
        let is_as_made =
            old.fingerprint() == lineage.input && output.fingerprint() == lineage.output;
        let is_all_in_files = old.wal.bytes == 0 && new.wal.bytes == 0;
        let files = (is_as_made && is_all_in_files).then_some(old.manifest);
        Ok(Ok(Predecessor { output, distance: lineage.distance, files, _locks }))
    }

    fn stage_base(
        &self,
        input: &OpenCheckpoint,
        stage: &StagingFolder,
    ) -> Result<(Staged, EngineReport)> {
        if !self.request.prefix.is_empty() {
            // Written row by row, so that no file holds anything of another prefix.
            let staged = self.stage_rows(input, None, stage)?.map_err(|_| stopped())?;
            return Ok((staged, EngineReport::rocksdb("--prefix copies rows one by one")));
        }
        let request = self.request.for_base();
        let summary = into_stage(&input.prepared, stage, &[], &request, self.supervision)?;
        if !summary.finished {
            return Err(stopped());
        }
        let engines = summary.column_families.into_iter().map(|family| family.engine);
        let engine = engines.min_by_key(|report| report.engine == Engine::Native);
        let digests = self.digests(input)?;
        let staged = Staged { digests, bytes: summary.bytes_after, ..Staged::default() };
        Ok((staged, engine.unwrap_or_default()))
    }

    /// Adds what the predecessor lacks to its files. Without one, that is every row.
    fn stage_rows(
        &self,
        input: &OpenCheckpoint,
        old: Option<&Predecessor>,
        stage: &StagingFolder,
    ) -> OrBase<Staged> {
        let Preparation { database: new, setup, picked, .. } = &input.prepared;
        let database = start_from(old.map(|old| &old.output), new, stage)?;
        let scratch_db = ScratchDb::open(&database, setup, &self.scratch.join("output"))?;
        let mut staged = Staged::default();
        for Picked { family, lsm, .. } in picked {
            let old_files = old.and_then(|old| old.files.as_ref()?.families.get(&family.id));
            let file_bytes = match old {
                Some(_) => DIFFERENCE_FILE_BYTES,
                None => lsm.file_bytes(lsm.settings().levels - 1),
            };
            let options = scratch_db.options(setup, family)?;
            let mut delta = Delta::new(&scratch_db, &options, file_bytes);
            let is_small = |delta: &Delta| {
                let rows = staged.puts + staged.deletes + delta.puts + delta.deletes;
                let more = Amount { rows, bytes: staged.bytes + delta.bytes() };
                old.is_none_or(|old| !old.distance.after(more).is_large())
            };
            let new = &input.scratch_db;
            let reading = self.reading();
            let compared = Comparison { old: &scratch_db, new, family, reading }
                .run(&pieces(&self.keys_kept(family), old_files, family), |key, value| {
                    delta.add(key, value).map(|()| is_small(&delta))
                })?;
            let Some(compared) = compared else { return Ok(Err(BaseReason::LargeDifference)) };
            delta.ingest(family)?;
            staged.digests.insert(hex::encode(&family.name), compared.digest);
            staged.rows_skipped += compared.rows_skipped;
            staged.puts += delta.puts;
            staged.deletes += delta.deletes;
            staged.bytes += delta.bytes();
        }
        let mut publisher = Publisher::new(&database, &scratch_db)?;
        publisher.publish()?;
        let is_crowded =
            |family: &Family| family.levels().get(&0).is_some_and(|l0| l0.0 > MAX_L0_FILES);
        match old.is_some() && publisher.manifest()?.families.values().any(is_crowded) {
            true => Ok(Err(BaseReason::ManyDifferences)),
            false => Ok(Ok(staged)),
        }
    }

    /// Gives the stage its last form, and reads it afresh, as its owner will.
    fn verify(
        &self,
        input: &OpenCheckpoint,
        stage: &StagingFolder,
        wanted: &BTreeMap<String, Digest>,
    ) -> Result<Database> {
        stage.remove_wals(&input.prepared.database)?;
        let output = stage.read()?;
        let Preparation { setup, picked, .. } = &input.prepared;
        let scratch_db = ScratchDb::open(&output, setup, &self.scratch.join("output"))?;
        for Picked { family: expected, .. } in picked {
            let own = output.manifest.families.get(&expected.id);
            let digest =
                own.map(|own| self.reading().digest(&scratch_db, own, &ScanRange::default()));
            if digest.transpose()?.as_ref() != wanted.get(&hex::encode(&expected.name)) {
                let message = format!(
                    "The output's rows in column family {} differ from the input's, so it was not \
                     kept. If the checkpoints are not of one line of history, give this one a \
                     command of its own. Otherwise, please report this.",
                    quoted(&expected.label())
                );
                return Err(Error::new(ErrorCode::RowsDiffer, message));
            }
        }
        Ok(output)
    }
}

impl Staged {
    fn rows(&self) -> u64 {
        self.digests.values().map(|digest| digest.rows).sum()
    }
}

/// A database with the files of `old`, and the column families, options and other files of `new`.
fn start_from(old: Option<&Database>, new: &Database, stage: &StagingFolder) -> Result<Database> {
    stage.start(new, &[])?;
    let folder = stage.folder();
    let ownership = new.ownership.if_possible();
    let old_path = old.map(|old| old.current.within(&old.folder));
    let last_sequence = new.last_sequence()?;
    let old_manifest = old_path.as_ref().map(fs::File::open).transpose();
    let log = old_manifest.and_then(|old| new.manifest.continuing(old, last_sequence));
    let log = log.doing("read", old_path.as_deref().unwrap_or(&folder))?;
    // CURRENT has been copied, and names it so.
    ownership.replace(&new.current.within(&folder), &log, &folder)?;
    let database = stage.read()?;
    for (name, old) in database.manifest.live_files().into_iter().zip(old.iter().cycle()) {
        let from = name.within(&old.folder);
        let to = name.within(&folder);
        fs::hard_link(&from, to).doing("make a hard link to", &from)?;
    }
    Ok(database)
}
