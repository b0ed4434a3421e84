//! Carries out one step: plans its files, merges its parts side by side, and records the result.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use dredge_core::lsm::{Filter, Key, RangeDeletion};
use dredge_core::picker::Step;
use dredge_core::{Error, ErrorCode, Mode, Result};
use dredge_engine::RunControl;
use dredge_format::FileName;
use dredge_format::manifest::{Family, FileMetadata, NewTable};
use dredge_format::sst::Provenance;
use itertools::Itertools;

use super::codecs::Codecs;
use super::deletions::{clip, flatten};
use super::ffi::FilterPolicy;
use super::input::Input;
use super::merge::Merge;
use super::options::NativeOptions;
use super::outputs::{OutputPlan, Outputs};
use super::parts::divide;
use super::retention::{Retention, is_bottommost};
use super::sorted_run::Reading;
use crate::errors::{damaged, stopped};
use crate::scratch_db::ClosedScratchDb;

/// For one run, and for all runs of one merge together.
const READ_AHEAD_BYTES: usize = 256 << 10;
const ALL_READ_AHEAD_BYTES: usize = 8 << 20;

/// For one column family. It runs one step at a time, on all its threads.
pub(crate) struct NativeCompactor<'a> {
    /// The owner's, which holds the inputs.
    pub folder: &'a Path,
    pub scratch_db: &'a ClosedScratchDb,
    pub family: &'a Family,
    pub options: &'a NativeOptions,
    pub mode: Mode,
    pub threads: usize,
    pub control: &'a RunControl,
    /// Of the running step's inputs.
    pub bytes_read: AtomicU64,
}

/// What the merges of a step share.
struct StepWork<'a> {
    runs: Vec<&'a [Input<'a>]>,
    deletions: &'a [RangeDeletion],
    retention: Retention,
    plan: OutputPlan<'a>,
    /// The first one ends the other merges too.
    failure: OnceLock<Error>,
}

impl NativeCompactor<'_> {
    /// What it does not understand is `Unsupported`, with a clause as the message. A stop drops the
    /// step. In both cases, nothing has changed.
    pub fn compact(&self, step: &Step) -> Result<Vec<FileName>> {
        let family = self.scratch_db.family(self.family.id)?;
        let gone = || Error::internal("A step names a file that is not live.");
        let files = step.inputs.iter().map(|number| family.tables.get(number).cloned());
        let files: Vec<FileMetadata> = files.collect::<Option<_>>().ok_or_else(gone)?;
        let outputs = self.write(step, &family, &files);
        self.bytes_read.store(0, Ordering::Relaxed);
        let outputs = outputs?;
        self.scratch_db.replace(family.id, &files, step.output_level, &outputs)?;
        Ok(outputs.iter().map(|output| FileName::Table(output.table.number)).collect())
    }

    /// About what the files hold from one key up to another.
    pub fn bytes_between(&self, from: &Key, to: &Key) -> Result<u64> {
        let family = self.scratch_db.family(self.family.id)?;
        let bytes = |file| match Input::new(file, self.folder).bytes_between(from, to) {
            Err(error) if error.code == ErrorCode::Unsupported => Ok(0),
            other => other,
        };
        family.tables.values().map(bytes).sum()
    }

    fn write(&self, step: &Step, family: &Family, files: &[FileMetadata]) -> Result<Vec<NewTable>> {
        let inputs: Vec<Input> = files.iter().map(|file| Input::new(file, self.folder)).collect();
        let (entries, deletions) = survey(&inputs)?;
        let is_bottommost = is_bottommost(step, family, files)?;
        let retention = match self.mode {
            Mode::Migrate => Retention::All,
            _ if is_bottommost => Retention::Live,
            _ => Retention::Newest,
        };
        let skips_filter = is_bottommost && self.options.optimize_filters_for_hits;
        let new_filter = || {
            let policy = self.filter_policy(step)?.filter(|_| !skips_filter);
            Ok(policy.and_then(FilterPolicy::into_builder))
        };
        let is_deepest = family.tables.values().all(|file| file.level <= step.output_level);
        let plan = OutputPlan {
            scratch_db: self.scratch_db,
            options: self.options.table(step.layout, is_deepest),
            origin: self.provenance(step, files)?,
            // A sorted run in L0 is one file.
            file_bytes: if step.output_level == 0 { u64::MAX } else { step.file_bytes },
            new_filter: &new_filter,
            deletions: if retention == Retention::Live { &[] } else { &deletions },
        };
        let is_one_run = |a: &Input, b: &Input| a.file.level == b.file.level && a.file.level > 0;
        let runs = inputs.chunk_by(is_one_run).collect();
        let work =
            StepWork { runs, deletions: &deletions, retention, plan, failure: OnceLock::new() };

        let merged = self.merge_side_by_side(&work, &divide(step, &inputs, self.threads)?);
        if let Some(failure) = work.failure.into_inner() {
            return Err(failure);
        }
        // Rows that an index or the MANIFEST hides would be lost without a word.
        let found: u64 = merged.iter().map(|(entries, _)| entries).sum();
        if found != entries {
            let names = files.iter().map(|file| FileName::Table(file.number)).join(", ");
            let cause = format!("these files state {entries} entries, but show {found}: {names}");
            return Err(damaged(self.folder, &cause));
        }
        Ok(merged.into_iter().flat_map(|(_, tables)| tables).collect())
    }

    /// A part that fails gives nothing, and leaves its error in `work`.
    fn merge_side_by_side(
        &self,
        work: &StepWork,
        parts: &[Range<Key>],
    ) -> Vec<(u64, Vec<NewTable>)> {
        let fail = |error| drop(work.failure.set(error));
        thread::scope(|scope| {
            let start = |keys| {
                let merge = move || self.merge(work, keys).map_err(fail).ok();
                let thread = thread::Builder::new().name("dredge-merge".into());
                let refused = |cause| format!("Cannot start a thread for a merge: {cause}.");
                let started = thread.spawn_scoped(scope, merge);
                started
                    .map_err(|cause| fail(Error::new(ErrorCode::Overloaded, refused(cause))))
                    .ok()
            };
            let threads: Vec<_> = parts.iter().filter_map(start).collect();
            let ended = threads.into_iter().map(|thread| thread.join());
            ended
                .filter_map(|end| end.map_err(|p| fail(Error::from_panic(p.as_ref()))).ok()?)
                .collect()
        })
    }

    /// Also gives the number of entries read.
    fn merge(&self, work: &StepWork, keys: &Range<Key>) -> Result<(u64, Vec<NewTable>)> {
        let pulse = |bytes| {
            self.bytes_read.fetch_add(bytes, Ordering::Relaxed);
            let is_over = self.control.is_stopped() || work.failure.get().is_some();
            if is_over { Err(stopped()) } else { Ok(()) }
        };
        let read_ahead = READ_AHEAD_BYTES.min(ALL_READ_AHEAD_BYTES / work.runs.len());
        let mut reading =
            Reading { keys, read_ahead, codecs: Codecs::new(), entries: 0, bytes: 0, raw_bytes: 0 };
        let mut outputs = Outputs::new(&work.plan, keys.clone());
        let merge =
            Merge::new(work.retention, self.options.copies_blocks, work.deletions, &mut outputs);
        merge.run(&work.runs, &mut reading, &pulse)?;
        Ok((reading.entries, outputs.finish()?))
    }

    fn filter_policy(&self, step: &Step) -> Result<Option<FilterPolicy>> {
        let NativeOptions { filter_policy: text, optimize_filters_for_memory, .. } = self.options;
        let format = step.layout.format_version;
        (step.layout.filter != Filter::None)
            .then(|| {
                FilterPolicy::new(text, format, step.output_level, *optimize_filters_for_memory)
            })
            .transpose()
    }

    fn provenance(&self, step: &Step, inputs: &[FileMetadata]) -> Result<Provenance> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let ancestors = inputs.iter().map(|file| file.oldest_ancestor_time);
        Ok(Provenance {
            family_id: self.family.id,
            family_name: self.family.name.clone(),
            merge_operator: self.options.merge_operator.clone(),
            filter_policy: self.filter_policy(step)?.map(|own| own.name()).unwrap_or_default(),
            database_id: self.scratch_db.database_id.clone(),
            session_id: self.scratch_db.session_id.clone(),
            oldest_ancestor_time: ancestors.filter(|time| *time > 0).min().unwrap_or(now),
            creation_time: now,
        })
    }
}

/// How many entries the data blocks should have, and the range deletions, flattened.
fn survey(inputs: &[Input]) -> Result<(u64, Vec<RangeDeletion>)> {
    let mut codecs = Codecs::new();
    let mut entries = 0u64;
    let mut deletions = Vec::new();
    for input in inputs {
        let mut table = input.open()?;
        entries = entries.saturating_add(table.entries_in_blocks());
        // A deletion that was cut counts only within its file.
        let end = input.end();
        let written = input.reading(table.range_deletions(&mut codecs))?;
        deletions.extend(written.iter().filter_map(|d| clip(d, &input.file.range.first, &end)));
    }
    Ok((entries, flatten(deletions)))
}
