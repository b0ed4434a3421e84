//! The files that one merge writes.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;

use dredge_core::Result;
use dredge_core::lsm::{Key, RangeDeletion};
use dredge_format::FileName;
use dredge_format::manifest::NewTable;
use dredge_format::sst::{
    DataBlock, Entry, FilterBits, Provenance, StoredBlock, TableOptions, TableWriter,
};

use super::codecs::Codecs;
use super::deletions::DeletionCursor;
use super::ffi::unique_id;
use super::output_file::{OutputFile, Syncing};
use crate::errors::Doing;
use crate::scratch_db::ClosedScratchDb;

/// Each holds a thread and its buffers.
const MAX_UNSYNCED: usize = 4;

/// What all output files of a step have in common.
pub(super) struct OutputPlan<'a> {
    pub scratch_db: &'a ClosedScratchDb,
    pub options: TableOptions,
    pub origin: Provenance,
    pub file_bytes: u64,
    pub new_filter: &'a (dyn Fn() -> Result<Option<Box<dyn FilterBits>>> + Sync),
    /// Flattened.
    pub deletions: &'a [RangeDeletion],
}

pub(super) struct Outputs<'a> {
    plan: &'a OutputPlan<'a>,
    /// Of the present file and those after it.
    keys: Range<Key>,
    deletions: DeletionCursor<'a>,
    present: Option<Output<'a>>,
    unsynced: VecDeque<(Syncing, PathBuf)>,
    written: Vec<NewTable>,
}

struct Output<'a> {
    writer: TableWriter<'a, OutputFile>,
    path: PathBuf,
}

impl<'a> Outputs<'a> {
    pub fn new(plan: &'a OutputPlan<'a>, keys: Range<Key>) -> Self {
        let deletions = DeletionCursor(plan.deletions);
        Self { plan, keys, deletions, present: None, unsynced: [].into(), written: Vec::new() }
    }

    pub fn options(&self) -> &'a TableOptions {
        &self.plan.options
    }

    #[inline]
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        let Output { writer, path } = self.output_for(entry.key)?;
        writer.add(entry).doing("write", path)
    }

    /// False if the block does not suit the file.
    pub fn copy(&mut self, block: &DataBlock, stored: StoredBlock) -> Result<bool> {
        // Files can only end between blocks, and a step that asks for small ones must get them.
        if self.plan.file_bytes < self.plan.options.block_size as u64 {
            return Ok(false);
        }
        let Output { writer, path } = self.output_for(block.at(0).key)?;
        if !writer.accepts(block) {
            return Ok(false);
        }
        writer.copy(block, stored).doing("write", path).map(|()| true)
    }

    /// The files are durable when this returns.
    pub fn finish(mut self) -> Result<Vec<NewTable>> {
        self.end_file(self.keys.end.clone())?;
        self.sync_all_but(0)?;
        Ok(self.written)
    }

    #[inline]
    fn output_for(&mut self, key: &[u8]) -> Result<&mut Output<'a>> {
        // The versions of a key stay in one file.
        let is_full = |Output { writer, .. }: &Output| {
            writer.bytes() >= self.plan.file_bytes && writer.last_key().is_some_and(|k| k != key)
        };
        if self.present.as_ref().is_some_and(is_full) {
            self.end_file(Key(key.to_vec()))?;
        }
        match &mut self.present {
            Some(output) => Ok(output),
            none => Ok(none.insert(Output::create(self.plan)?)),
        }
    }

    fn end_file(&mut self, end: Key) -> Result<()> {
        let deletions = self.deletions.between(&self.keys.start, &end);
        self.keys.start = end;
        let Output { writer, path } = match self.present.take() {
            Some(output) => output,
            None if deletions.is_empty() => return Ok(()),
            None => Output::create(self.plan)?,
        };
        let (file, table) = writer.finish(&deletions).doing("write", &path)?;
        let unique_id = unique_id(&self.plan.origin, table.number)?;
        self.written.push(NewTable { table, unique_id });
        self.unsynced.push_back((file.finish().doing("write", &path)?, path));
        self.sync_all_but(MAX_UNSYNCED)
    }

    fn sync_all_but(&mut self, newest: usize) -> Result<()> {
        let mut older = self.unsynced.drain(..self.unsynced.len().saturating_sub(newest));
        older.try_for_each(|(file, path)| file.wait().doing("write", &path))
    }
}

impl<'a> Output<'a> {
    fn create(plan: &'a OutputPlan) -> Result<Self> {
        let number = plan.scratch_db.new_file_number();
        let path = FileName::Table(number).within(plan.scratch_db.folder());
        let file = OutputFile::create(&path).doing("create", &path)?;
        let codecs = Box::new(Codecs::new());
        let filter = (plan.new_filter)()?;
        let writer = TableWriter::new(file, number, &plan.options, &plan.origin, codecs, filter);
        Ok(Self { writer, path })
    }
}
