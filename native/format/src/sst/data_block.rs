//! The entries of one data block.

use std::io;

use super::block::BlockParts;
use super::block_reader::{MAX_BYTES, too_large};
use super::counts::Counts;
use super::entry::{Entry, Tag, compare_keys};
use super::tail::bad;
use crate::coding::length;

/// Keeps its memory from one block to the next.
#[derive(Default)]
pub struct DataBlock {
    /// Before compression.
    pub(super) bytes: Vec<u8>,
    /// Each in full, with its tag.
    keys: Vec<u8>,
    slots: Vec<Slot>,
    counts: Counts,
    pub(super) restarts: usize,
    pub(super) is_plain: bool,
}

/// Offsets into the keys and the bytes.
struct Slot {
    key: u32,
    key_end: u32,
    value: u32,
    value_end: u32,
    tag: Tag,
}

const TAG_BYTES: usize = 8;
const SHORT_BYTES: usize = 16;
/// So that the slots take no more memory than the largest block.
const MAX_ENTRIES: usize = MAX_BYTES / size_of::<Slot>();

impl DataBlock {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn raw_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// `index` must be below [`Self::len`].
    #[inline]
    pub fn at(&self, index: usize) -> Entry<'_> {
        self.entry(&self.slots[index])
    }

    /// How many entries have a smaller key.
    #[inline]
    pub fn seek(&self, key: &[u8]) -> usize {
        let is_smaller = |slot: &Slot| compare_keys(self.entry(slot).key, key).is_lt();
        match (
            self.slots.first().is_some_and(is_smaller),
            self.slots.last().is_some_and(is_smaller),
        ) {
            (false, _) => 0,
            (true, true) => self.len(),
            (true, false) => self.slots.partition_point(is_smaller),
        }
    }

    #[inline]
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.slots.iter().map(|slot| self.entry(slot))
    }

    /// How many bytes lie in front of the last value.
    pub(super) fn bytes_before_last_value(&self) -> usize {
        self.slots.last().map_or(0, |slot| slot.value as usize)
    }

    /// After `bytes` have changed. An ingested file has one `global_seqno` for all its entries.
    pub(super) fn decode(&mut self, global_seqno: Option<u64>) -> io::Result<()> {
        self.keys.clear();
        self.slots.clear();
        let parts = BlockParts::of(&self.bytes).ok_or_else(|| bad("data block"))?;
        self.restarts = parts.restarts;
        self.is_plain = parts.is_plain;
        let mut rest = parts.entries;
        let mut previous = 0;
        let mut counts = Counts::default();
        while !rest.is_empty() {
            let key = self.keys.len();
            let found = next_entry(&mut rest, &mut self.keys, previous);
            let (tag, value_bytes) = found.ok_or_else(|| bad("data block"))?;
            if self.keys.len() > MAX_BYTES || self.slots.len() == MAX_ENTRIES {
                return Err(too_large());
            }
            let value_end = parts.entries.len() - rest.len();
            let slot = Slot {
                key: key as u32,
                key_end: (self.keys.len() - TAG_BYTES) as u32,
                value: (value_end - value_bytes) as u32,
                value_end: value_end as u32,
                tag: global_seqno.map_or(tag, |seqno| Tag::new(seqno, tag.kind())),
            };
            counts.add(Counts::of(&self.entry(&slot)));
            self.slots.push(slot);
            previous = key;
        }
        self.counts = counts;
        Ok(())
    }

    #[inline]
    fn entry(&self, slot: &Slot) -> Entry<'_> {
        Entry {
            key: &self.keys[slot.key as usize..slot.key_end as usize],
            tag: slot.tag,
            value: &self.bytes[slot.value as usize..slot.value_end as usize],
        }
    }
}

/// Adds the entry's key to `keys`, whose last one starts at `previous`. Gives its tag and the
/// length of its value.
#[inline]
fn next_entry(rest: &mut &[u8], keys: &mut Vec<u8>, previous: usize) -> Option<(Tag, usize)> {
    let shared = length(rest)?;
    let own = length(rest)?;
    let value_bytes = length(rest)?;
    let start = keys.len();
    if shared > start - previous {
        return None;
    }
    // A copy of a fixed length needs no call, and what is too much is cut off again.
    match keys[previous..].first_chunk::<SHORT_BYTES>().copied() {
        Some(chunk) if shared <= SHORT_BYTES => keys.extend_from_slice(&chunk),
        _ => keys.extend_from_within(previous..previous + shared),
    }
    keys.truncate(start + shared);
    match rest.first_chunk::<SHORT_BYTES>() {
        Some(chunk) if own <= SHORT_BYTES => keys.extend_from_slice(chunk),
        _ => keys.extend_from_slice(rest.get(..own)?),
    }
    keys.truncate(start + shared + own);
    rest.split_off(..own)?;
    rest.split_off(..value_bytes)?;
    Some((Tag::from_bytes(*keys[start..].last_chunk()?), value_bytes))
}
