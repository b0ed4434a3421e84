//! Merges sorted runs into output files.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use dredge_core::Result;
use dredge_core::lsm::RangeDeletion;
use dredge_format::sst::{Counts, Entry, InternalKey, Tag, compare_keys};

use super::deletions::DeletionCursor;
use super::input::Input;
use super::outputs::Outputs;
use super::retention::Retention;
use super::sorted_run::{Reading, SortedRun};

/// Progress is reported, and a stop noticed, after so many bytes of rows.
const PULSE_BYTES: u64 = 1 << 20;

pub(super) struct Merge<'a, 'b> {
    retention: Retention,
    copies_blocks: bool,
    deletions: DeletionCursor<'a>,
    outputs: &'b mut Outputs<'a>,
    /// The entry last read.
    last: Option<InternalKey>,
    /// A single delete cancels just the put under it, so the two stay together.
    follows_single_delete: bool,
}

impl<'a, 'b> Merge<'a, 'b> {
    /// `deletions` are flattened.
    pub fn new(
        retention: Retention,
        copies_blocks: bool,
        deletions: &'a [RangeDeletion],
        outputs: &'b mut Outputs<'a>,
    ) -> Self {
        let deletions = DeletionCursor(deletions);
        Self {
            retention,
            copies_blocks,
            deletions,
            outputs,
            last: None,
            follows_single_delete: false,
        }
    }

    /// `pulse` is told of the bytes read, and ends the merge by failing.
    pub fn run(
        mut self,
        runs: &[&[Input]],
        reading: &mut Reading,
        pulse: &dyn Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let mut heap = BinaryHeap::new();
        for files in runs {
            heap.extend(SortedRun::open(files, reading)?);
        }
        let Some(mut run) = heap.pop() else { return Ok(()) };
        loop {
            if reading.raw_bytes >= PULSE_BYTES {
                reading.raw_bytes = 0;
                pulse(std::mem::take(&mut reading.bytes))?;
            }
            let has_more = if self.copy_block(&run, heap.peek().map(Box::as_ref))? {
                run.next_block(reading)?
            } else {
                self.add(&run)?;
                run.next_entry(reading)?
            };
            if !has_more {
                let Some(next) = heap.pop() else { return pulse(reading.bytes) };
                run = next;
            } else if let Some(mut next) = heap.peek_mut().filter(|next| **next > run) {
                std::mem::swap(&mut *next, &mut run);
            }
        }
    }

    #[inline]
    fn add(&mut self, run: &SortedRun) -> Result<()> {
        let entry = run.entry();
        let is_newest = self.is_new_key(&entry, run)?;
        self.last.get_or_insert_default().set(&entry);
        let covering = self.deletions.touching(entry.key, entry.key);
        let is_covered = covering.iter().any(|deletion| deletion.seqno > entry.tag.seqno());
        let is_single_delete = entry.tag.kind() == Tag::SINGLE_DELETE;
        let (is_kept, tag) = match self.retention {
            Retention::All => (true, entry.tag),
            Retention::Newest => {
                let is_needed = is_newest || is_single_delete || self.follows_single_delete;
                self.follows_single_delete = is_single_delete;
                (is_needed && !is_covered, entry.tag)
            }
            Retention::Live => {
                (is_newest && entry.tag.is_put() && !is_covered, Tag::new(0, entry.tag.kind()))
            }
        };
        if is_kept { self.outputs.add(&Entry { tag, ..entry }) } else { Ok(()) }
    }

    /// Copies the run's block, if nothing in it changes. `next` is the first of the other runs.
    #[inline]
    fn copy_block(&mut self, run: &SortedRun, next: Option<&SortedRun>) -> Result<bool> {
        let Some(block) = run.whole_block().filter(|_| self.copies_blocks) else {
            return Ok(false);
        };
        let first = block.at(0);
        let last = block.at(block.len() - 1);
        if next.is_some_and(|next| compare_keys(next.entry().key, last.key).is_le()) {
            return Ok(false);
        }
        let is_new_key = self.is_new_key(&first, run)?;
        let deletions = self.deletions.touching(first.key, last.key);
        let Counts { deletions: tombstones, smallest_seqno, largest_seqno, .. } = block.counts();
        let is_visible = is_new_key && deletions.iter().all(|own| own.seqno <= smallest_seqno);
        let stays = match self.retention {
            Retention::All => true,
            Retention::Newest => is_visible,
            Retention::Live => is_visible && tombstones == 0 && largest_seqno == 0,
        };
        let Some(stored) = run.stored_as(self.outputs.options()).filter(|_| stays) else {
            return Ok(false);
        };
        if !self.outputs.copy(block, stored)? {
            return Ok(false);
        }
        self.last.get_or_insert_default().set(&last);
        self.follows_single_delete = last.tag.kind() == Tag::SINGLE_DELETE;
        Ok(true)
    }

    /// Fails if the entry is out of order.
    #[inline]
    fn is_new_key(&self, entry: &Entry, run: &SortedRun) -> Result<bool> {
        let Some(last) = &self.last else { return Ok(true) };
        match compare_keys(entry.key, &last.key) {
            Ordering::Greater => Ok(true),
            Ordering::Equal if entry.tag <= last.tag => Ok(false),
            _ => Err(run.input().damaged("its keys are out of order")),
        }
    }
}
