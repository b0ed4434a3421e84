//! Reads an SST file's index.

use std::io;

use super::block::BlockParts;
use super::block_reader::{MAX_BYTES, too_large};
use super::footer::BlockHandle;
use super::tail::bad;
use crate::coding::{length, varint};

/// How the entries of an index block are written.
#[derive(Clone, Copy)]
pub(super) struct IndexFormat {
    pub has_tags: bool,
    /// An entry that shares bytes of its key has only its block's change in size.
    pub has_deltas: bool,
    pub has_first_keys: bool,
}

/// Blocks in order. Each has a separator: none of its keys is above it, and no later key below.
#[derive(Default)]
pub struct BlockIndex {
    separators: Vec<u8>,
    /// With where each one's separator ends.
    blocks: Vec<(usize, BlockHandle)>,
}

impl BlockIndex {
    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn separator(&self, block: usize) -> &[u8] {
        let start = block.checked_sub(1).map_or(0, |before| self.blocks[before].0);
        &self.separators[start..self.blocks[block].0]
    }

    /// The first block that may hold `key` or a later one.
    pub fn seek(&self, key: &[u8]) -> usize {
        let mut range = 0..self.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match self.separator(middle) < key {
                true => range.start = middle + 1,
                false => range.end = middle,
            }
        }
        range.start
    }

    /// The bytes in front of a block, which may be the one after the last.
    pub fn bytes_before(&self, block: usize) -> u64 {
        block.checked_sub(1).and_then(|before| self.handle(before)).map_or(0, BlockHandle::end)
    }

    pub(super) fn handle(&self, block: usize) -> Option<BlockHandle> {
        self.blocks.get(block).map(|(_, handle)| *handle)
    }

    pub(super) fn extend(&mut self, block: &[u8], format: IndexFormat) -> io::Result<()> {
        let mut rest = BlockParts::of(block).ok_or_else(|| bad("index"))?.entries;
        let mut key = Vec::new();
        while !rest.is_empty() {
            self.push(&mut rest, &mut key, format).ok_or_else(|| bad("index"))?;
            if self.separators.len() + size_of_val(self.blocks.as_slice()) > MAX_BYTES {
                return Err(too_large());
            }
        }
        Ok(())
    }

    fn push(&mut self, rest: &mut &[u8], key: &mut Vec<u8>, format: IndexFormat) -> Option<()> {
        let shared = length(rest).filter(|shared| *shared <= key.len())?;
        let own = length(rest)?;
        if !format.has_deltas {
            length(rest)?;
        }
        key.truncate(shared);
        key.extend_from_slice(rest.split_off(..own)?);

        let previous = self.blocks.last().map(|(_, handle)| *handle);
        let handle = match previous.filter(|_| format.has_deltas && shared > 0) {
            Some(previous) => {
                let zigzag = varint(rest)?;
                let change = (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
                let bytes = previous.bytes.checked_add_signed(change)?;
                BlockHandle { offset: previous.end(), bytes }
            }
            None => BlockHandle::decode(rest)?,
        };
        if format.has_first_keys {
            let first_key = length(rest)?;
            rest.split_off(..first_key)?;
        }
        // No byte is read twice, which bounds the time that any file can take.
        if previous.is_some_and(|previous| handle.offset < previous.end()) {
            return None;
        }
        let tag_bytes = if format.has_tags { 8 } else { 0 };
        self.separators.extend_from_slice(&key[..key.len().checked_sub(tag_bytes)?]);
        self.blocks.push((self.separators.len(), handle));
        Some(())
    }
}
