//! Writes an SST file's index, plain or partitioned.

use std::io::{self, Write};
use std::ops::Range;

use dredge_core::lsm::Index;

use super::options::TableOptions;
use super::sink::BlockSink;
use crate::coding::put_varint;
use crate::sst::block_builder::BlockBuilder;
use crate::sst::entry::{InternalKey, Tag, common_prefix};
use crate::sst::footer::BlockHandle;

pub(super) struct IndexWriter<'a> {
    options: &'a TableOptions,
    keys: Vec<u8>,
    entries: Vec<IndexEntry>,
    /// The number of entries at the end of each full partition.
    partition_ends: Vec<usize>,
    /// About, of the partition being filled.
    partition_bytes: usize,
    /// Separators need their tags if one key lies in two blocks.
    pub has_tags: bool,
}

struct IndexEntry {
    key: Range<usize>,
    tag: Tag,
    handle: BlockHandle,
}

#[derive(Default)]
pub(super) struct WrittenIndex {
    pub root: BlockHandle,
    /// Both before compression.
    pub bytes: u64,
    pub root_bytes: u64,
    pub partitions: u64,
}

impl<'a> IndexWriter<'a> {
    pub fn new(options: &'a TableOptions) -> Self {
        Self {
            options,
            keys: Vec::new(),
            entries: Vec::new(),
            partition_ends: Vec::new(),
            partition_bytes: 0,
            has_tags: options.layout.format_version < 3,
        }
    }

    pub fn has_deltas(&self) -> bool {
        self.options.layout.format_version >= 4
    }

    /// For a block that ends in `last`. The next one starts with `next`.
    pub fn add(&mut self, last: &InternalKey, next: Option<&[u8]>, handle: BlockHandle) {
        const HANDLE_AND_LENGTHS_BYTES: usize = 12;
        self.has_tags |= next == Some(&last.key);
        let start = self.keys.len();
        let shortened = next.filter(|_| self.options.shortens_separators);
        let tag = match shortened.and_then(|next| short_separator(&last.key, next)) {
            Some((common, byte)) => {
                self.keys.extend_from_slice(common);
                self.keys.push(byte);
                Tag::new(Tag::MAX_SEQNO, Tag::PUT)
            }
            None => {
                self.keys.extend_from_slice(&last.key);
                last.tag
            }
        };
        self.partition_bytes += self.keys.len() - start + HANDLE_AND_LENGTHS_BYTES;
        self.entries.push(IndexEntry { key: start..self.keys.len(), tag, handle });
    }

    pub fn is_partition_full(&self) -> bool {
        self.is_partitioned()
            && self.partition_bytes >= self.options.nearly_full(self.options.metadata_block_size)
    }

    pub fn end_partition(&mut self) {
        self.partition_ends.push(self.entries.len());
        self.partition_bytes = 0;
    }

    /// A block that lists `handles` under the separators that end the partitions.
    pub fn list_partitions(&self, handles: &[BlockHandle]) -> Vec<u8> {
        let last_entries = self.partition_ends.iter().map(|end| &self.entries[end - 1]);
        self.encode(last_entries.zip(handles.iter().copied()))
    }

    /// After the last partition has ended.
    pub fn write(&self, sink: &mut BlockSink<impl Write>) -> io::Result<WrittenIndex> {
        let compresses = self.options.enable_index_compression;
        let list = |entries: &[IndexEntry]| self.encode(entries.iter().map(|e| (e, e.handle)));
        let mut written = WrittenIndex::default();
        let root = if self.is_partitioned() {
            let mut handles = Vec::new();
            let mut start = 0;
            for end in &self.partition_ends {
                let partition = list(&self.entries[start..*end]);
                handles.push(sink.write(&partition, compresses)?);
                written.bytes += partition.len() as u64;
                start = *end;
            }
            written.partitions = handles.len() as u64;
            self.list_partitions(&handles)
        } else {
            list(&self.entries)
        };
        written.root = sink.write(&root, compresses)?;
        written.root_bytes = root.len() as u64;
        written.bytes += written.root_bytes;
        Ok(written)
    }

    fn is_partitioned(&self) -> bool {
        self.options.layout.index == Index::Partitioned
    }

    /// The blocks must follow each other in the file.
    fn encode<'e>(&self, entries: impl Iterator<Item = (&'e IndexEntry, BlockHandle)>) -> Vec<u8> {
        let mut block = BlockBuilder::new(self.options.index_block_restart_interval);
        let mut whole = Vec::new();
        let mut delta = Vec::new();
        let mut previous_bytes = 0;
        for (entry, handle) in entries {
            let key = &self.keys[entry.key.clone()];
            let tag = entry.tag.to_bytes();
            let tag = if self.has_tags { tag.as_slice() } else { &[] };
            whole.clear();
            handle.encode_into(&mut whole);
            if self.has_deltas() {
                let change = handle.bytes as i64 - previous_bytes as i64;
                delta.clear();
                put_varint(&mut delta, ((change << 1) ^ (change >> 63)) as u64);
                block.add_either(key, tag, &whole, &delta);
            } else {
                block.add(key, tag, &whole);
            }
            previous_bytes = handle.bytes;
        }
        block.finish(<[u8]>::to_vec)
    }
}

/// A key strictly between the two, as a start of `last` and one more byte.
fn short_separator<'a>(last: &'a [u8], next: &[u8]) -> Option<(&'a [u8], u8)> {
    let common = common_prefix(last, next);
    let raised = last.get(common)?.checked_add(1)?;
    if [raised].as_slice() < &next[common..] {
        return Some((&last[..common], raised));
    }
    let at = (common + 1..last.len()).find(|at| last[*at] < u8::MAX)?;
    Some((&last[..at], last[at] + 1))
}
