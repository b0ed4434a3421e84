//! What a run on one column family tells when it has ended.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Sweep;
use crate::Mode;
use crate::lsm::Lsm;
use crate::units::format_size;

/// All that a later run needs to go on where this one stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResumePoint {
    /// `None` if the run was stopped before it had looked at the files.
    pub sweep: Option<Sweep>,
    pub bytes_done: u64,
    /// Covers the earlier runs too.
    pub report: Report,
}

/// The live files at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LsmStats {
    /// Of SST files.
    pub live_bytes: u64,
    pub files: u64,
    pub tombstones: u64,
    pub stale_files: u64,
}

impl LsmStats {
    pub fn of(lsm: &Lsm) -> Self {
        Self {
            live_bytes: lsm.bytes(),
            files: lsm.file_count() as u64,
            tombstones: lsm.files().fold(0, |sum, file| sum.saturating_add(file.tombstones())),
            stale_files: lsm.files().filter(|file| lsm.is_stale(file)).count() as u64,
        }
    }

    /// Freeing no more than this is not worth a mention.
    fn little_bytes(self) -> u64 {
        self.live_bytes / 20
    }

    pub(super) fn add(&mut self, other: Self) {
        self.live_bytes += other.live_bytes;
        self.files += other.files;
        self.tombstones = self.tombstones.saturating_add(other.tombstones);
        self.stale_files += other.stale_files;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub mode: Mode,
    pub before: LsmStats,
    pub after: LsmStats,
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub files_rewritten: u64,
    pub steps: u64,
    pub longest_step_ms: u64,
    pub inspecting_ms: u64,
    pub compacting_ms: u64,
    pub waiting_ms: u64,
    /// Listing files and choosing steps: a part of the two times above.
    pub planning_ms: u64,
    /// Live files in which a RocksDB snapshot keeps dead rows.
    pub pinned_bytes: u64,
    /// Replaced files that are still in the folder. Not a part of the live bytes.
    pub held_by_iterators_bytes: u64,
    /// Replaced files that had another hard link. Not a part of the live bytes.
    pub held_by_links_bytes: u64,
    /// Dead values in blob files, where RocksDB counts them.
    pub blob_garbage_bytes: u64,
    /// By how much the blob files have shrunk.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub blob_bytes_freed: u64,
    pub notes: Vec<Note>,
}

/// Without blob files, a stored report stays as release 451ee36 wrote it.
fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// Why less was freed than one might expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Note {
    PinnedBySnapshot,
    AlreadyClean,
    NoFilter,
    TombstonesKept,
    BlobGarbage,
    HeldByIterators,
    HeldByHardLinks,
}

impl Report {
    /// Derives the notes from the figures.
    pub fn explain(&mut self, finished: bool, has_filter: bool, has_blob_garbage: bool) {
        let Self { before, after, .. } = *self;
        let swept = finished && self.mode != Mode::Migrate;
        let little_freed = swept && self.bytes_freed() <= before.little_bytes();
        let pinned = self.pinned_bytes > 0;
        let notes = [
            (Note::PinnedBySnapshot, pinned),
            (
                Note::AlreadyClean,
                little_freed && !pinned && !has_blob_garbage && after.tombstones == 0,
            ),
            (Note::NoFilter, little_freed && !has_filter && before.files > 0),
            (
                Note::TombstonesKept,
                swept && self.mode == Mode::Optimize && !pinned && after.tombstones > 0,
            ),
            (Note::BlobGarbage, has_blob_garbage),
            (Note::HeldByIterators, self.held_by_iterators_bytes > 0),
            (Note::HeldByHardLinks, self.held_by_links_bytes > 0),
        ];
        self.notes = notes.into_iter().filter_map(|(note, holds)| holds.then_some(note)).collect();
    }

    /// Rows that arrive during a run can take up what its steps free.
    fn bytes_freed(&self) -> u64 {
        let by_steps = self.bytes_read.saturating_sub(self.bytes_written);
        by_steps.max(self.shrinkage()) + self.blob_bytes_freed
    }

    fn shrinkage(&self) -> u64 {
        self.before.live_bytes.saturating_sub(self.after.live_bytes)
    }

    /// Adds the report of another column family.
    pub fn add(&mut self, other: &Self) {
        self.before.add(other.before);
        self.after.add(other.after);
        self.bytes_read += other.bytes_read;
        self.bytes_written += other.bytes_written;
        self.files_rewritten += other.files_rewritten;
        self.steps += other.steps;
        self.longest_step_ms = self.longest_step_ms.max(other.longest_step_ms);
        self.inspecting_ms += other.inspecting_ms;
        self.compacting_ms += other.compacting_ms;
        self.waiting_ms += other.waiting_ms;
        self.planning_ms += other.planning_ms;
        self.pinned_bytes += other.pinned_bytes;
        self.held_by_iterators_bytes += other.held_by_iterators_bytes;
        self.held_by_links_bytes += other.held_by_links_bytes;
        self.blob_garbage_bytes += other.blob_garbage_bytes;
        self.blob_bytes_freed += other.blob_bytes_freed;
        self.notes.extend(&other.notes);
        self.notes.sort();
        self.notes.dedup();
        if self.bytes_freed() > self.before.little_bytes() {
            self.notes.retain(|note| !matches!(note, Note::AlreadyClean | Note::NoFilter));
        }
    }

    /// A note as a sentence, with its figure and what to do.
    pub fn describe(&self, note: Note) -> String {
        match note {
            Note::PinnedBySnapshot => format!(
                "A RocksDB snapshot may keep dead rows in {} of files. Release it and run RECLAIM.",
                format_size(self.pinned_bytes)
            ),
            Note::AlreadyClean => "The data was already clean: there was little to free.".into(),
            Note::NoFilter => "No compaction filter is set, so no row expires.".into(),
            Note::TombstonesKept => {
                "OPTIMIZE leaves tombstones that rest at the bottom. RECLAIM removes them.".into()
            }
            Note::BlobGarbage => format!(
                "Blob files hold {}. RECLAIM frees them in a closed database, and in an open one \
                 that has enable_blob_garbage_collection with an age cutoff of 1.",
                match self.blob_garbage_bytes {
                    0 => "dead values that this RocksDB does not count".into(),
                    bytes => format!("{} of dead values", format_size(bytes)),
                }
            ),
            Note::HeldByIterators => format!(
                "{} of replaced files stay on disk until older iterators and compactions end.",
                format_size(self.held_by_iterators_bytes)
            ),
            Note::HeldByHardLinks => format!(
                "{} of replaced files stay on disk until their hard links, such as a checkpoint's, \
                 are removed.",
                format_size(self.held_by_links_bytes)
            ),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mode, before, after, steps, .. } = self;
        let seconds = (self.inspecting_ms + self.compacting_ms + self.waiting_ms) as f64 / 1e3;
        let [from, to, read, written] =
            [before.live_bytes, after.live_bytes, self.bytes_read, self.bytes_written]
                .map(format_size);
        writeln!(f, "{mode}: {from} -> {to} in {seconds:.1} s")?;
        writeln!(f, "  files       {} -> {}", before.files, after.files)?;
        writeln!(f, "  tombstones  {} -> {}", before.tombstones, after.tombstones)?;
        if *mode == Mode::Migrate {
            writeln!(f, "  stale files {} -> {}", before.stale_files, after.stale_files)?;
        }
        if self.bytes_freed() > self.shrinkage() + before.little_bytes() {
            let why = match self.blob_bytes_freed {
                0 => "while new rows arrived",
                _ => "with the blob files",
            };
            writeln!(f, "  freed       {}, {why}", format_size(self.bytes_freed()))?;
        }
        let waited = self.waiting_ms as f64 / 1e3;
        write!(f, "  steps       {steps}: read {read}, wrote {written}, waited {waited:.1} s")?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {}", self.describe(*note)))
    }
}
