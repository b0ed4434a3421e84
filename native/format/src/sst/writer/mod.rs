//! Writes a block-based SST file from entries, and from whole blocks of other files.

mod filter;
mod index;
mod options;
mod properties;
mod sink;

use std::collections::BTreeMap;
use std::io::{self, Write};

use dredge_core::lsm::RangeDeletion;
use twox_hash::XxHash32;

use super::block_builder::BlockBuilder;
use super::block_reader::StoredBlock;
use super::checksum::Salt;
use super::codec::Codec;
use super::counts::Counts;
use super::data_block::DataBlock;
use super::entry::{Entry, InternalKey, Tag};
use super::footer::{BlockHandle, Footer, SALTED_FORMAT};
use super::tail::{INDEX, PROPERTIES, RANGE_DELETIONS};
use filter::FilterWriter;
use index::IndexWriter;
use properties::{Contents, Properties};
use sink::BlockSink;

pub use filter::FilterBits;
pub use options::{Prefix, Provenance, TableOptions};

/// Entries and blocks must come in order.
pub struct TableWriter<'a, W> {
    options: &'a TableOptions,
    origin: &'a Provenance,
    number: u64,
    sink: BlockSink<'a, W>,
    block: BlockBuilder,
    nearly_full: usize,
    /// Written, but not yet in the index, which needs the key after it.
    unlisted: Option<BlockHandle>,
    /// Whether the block last written was far from full.
    follows_small_block: bool,
    index: IndexWriter<'a>,
    filter: Option<FilterWriter<'a>>,
    contents: Contents,
    first: Option<InternalKey>,
    /// While a block is being filled, that block has the key.
    last: InternalKey,
}

/// What a MANIFEST says about a file.
#[derive(Debug)]
pub struct WrittenTable {
    pub number: u64,
    pub bytes: u64,
    /// All that follows the data blocks.
    pub tail_bytes: u64,
    pub smallest: InternalKey,
    pub largest: InternalKey,
    pub smallest_seqno: u64,
    pub largest_seqno: u64,
    pub oldest_ancestor_time: u64,
    pub creation_time: u64,
}

impl<'a, W: Write> TableWriter<'a, W> {
    pub fn new(
        file: W,
        number: u64,
        options: &'a TableOptions,
        origin: &'a Provenance,
        codec: Box<dyn Codec>,
        filter: Option<Box<dyn FilterBits>>,
    ) -> Self {
        let salt = match options.layout.format_version {
            ..SALTED_FORMAT => Salt::NONE,
            _ => Salt(XxHash32::oneshot(number as u32, origin.session_id.as_bytes()).max(1)),
        };
        Self {
            options,
            origin,
            number,
            sink: BlockSink::new(file, options, salt, codec),
            block: BlockBuilder::new(options.block_restart_interval),
            nearly_full: options.nearly_full(options.block_size),
            unlisted: None,
            follows_small_block: false,
            index: IndexWriter::new(options),
            filter: filter.map(|bits| FilterWriter::new(options, bits)),
            contents: Contents::default(),
            first: None,
            last: InternalKey::default(),
        }
    }

    /// Written so far.
    pub fn bytes(&self) -> u64 {
        self.sink.offset
    }

    #[inline]
    pub fn last_key(&self) -> Option<&[u8]> {
        let key = if self.block.is_empty() { &self.last.key } else { self.block.last_key() };
        self.first.as_ref().map(|_| key)
    }

    #[inline]
    pub fn add(&mut self, entry: &Entry) -> io::Result<()> {
        const LENGTHS_AND_TAG_BYTES: usize = 14;
        let size = self.block.len();
        let size_after = size + entry.key.len() + entry.value.len() + LENGTHS_AND_TAG_BYTES;
        if size > self.nearly_full && size_after > self.options.block_size {
            self.end_block()?;
        }
        if self.block.is_empty() {
            self.begin_block(entry);
        }
        self.block.add(entry.key, &entry.tag.to_bytes(), entry.value);
        self.contents.counts.add(Counts::of(entry));
        if let Some(filter) = &mut self.filter {
            filter.add(entry.key);
        }
        self.last.tag = entry.tag;
        Ok(())
    }

    /// Whether the options would give such a block. A small one passes only between full ones,
    /// so that neighbours are packed together.
    pub fn accepts(&self, block: &DataBlock) -> bool {
        let TableOptions { block_size, block_restart_interval, .. } = *self.options;
        let last_key_bytes = block.entries().next_back().map_or(0, |entry| entry.key.len());
        let is_alone = self.block.is_empty() && !self.follows_small_block;
        block.is_plain
            && block.restarts == block.len().div_ceil(block_restart_interval)
            && block.bytes_before_last_value() <= block_size + last_key_bytes + 32
            && (is_alone || !self.is_small(block.bytes.len()))
    }

    /// Takes `block` in the form in which it was `stored`.
    pub fn copy(&mut self, block: &DataBlock, stored: StoredBlock) -> io::Result<()> {
        let Some((first, last)) = block.entries().next().zip(block.entries().next_back()) else {
            return Ok(());
        };
        self.end_block()?;
        self.begin_block(&first);
        self.contents.counts.add(block.counts());
        if let Some(filter) = &mut self.filter {
            block.entries().for_each(|entry| filter.add(entry.key));
        }
        self.last.set(&last);
        let handle = self.sink.copy(stored)?;
        self.note_block(handle, block.bytes.len());
        Ok(())
    }

    /// `deletions` are in order, and do not overlap. The file must not be empty.
    pub fn finish(mut self, deletions: &[RangeDeletion]) -> io::Result<(W, WrittenTable)> {
        self.end_block()?;
        if let Some(handle) = self.unlisted.take() {
            self.index.add(&self.last, None, handle);
            self.index.end_partition();
        }
        self.contents.data_bytes = self.sink.offset;
        let (smallest, largest) = self.bounds(deletions);

        let mut meta_blocks = BTreeMap::new();
        let filter = self.filter.take().map(|filter| filter.write(&mut self.sink, &self.index));
        let filter = filter.transpose()?.flatten();
        meta_blocks.extend(filter.iter().map(|filter| (filter.name.as_str(), filter.root)));
        let index = self.index.write(&mut self.sink)?;
        if self.options.layout.format_version >= SALTED_FORMAT {
            meta_blocks.insert(INDEX, index.root);
        }
        if !deletions.is_empty() {
            meta_blocks.insert(RANGE_DELETIONS, self.write_range_deletions(deletions)?);
        }

        let mut properties = Properties::default();
        properties.describe_rows(&self.contents);
        properties.describe_index(&self.index, &index);
        properties.describe_filter(filter.as_ref());
        properties.describe_options(self.options);
        properties.describe_origin(self.origin, self.number);
        meta_blocks.insert(PROPERTIES, self.sink.write(&properties.encode(), false)?);

        let bytes = self.write_footer(&meta_blocks, index.root)?;
        let table = WrittenTable {
            number: self.number,
            bytes,
            tail_bytes: bytes - self.contents.data_bytes,
            smallest,
            largest,
            smallest_seqno: self.contents.counts.smallest_seqno,
            largest_seqno: self.contents.counts.largest_seqno,
            oldest_ancestor_time: self.origin.oldest_ancestor_time,
            creation_time: self.origin.creation_time,
        };
        Ok((self.sink.file, table))
    }

    fn is_small(&self, block_bytes: usize) -> bool {
        block_bytes < self.nearly_full.min(self.options.block_size / 4 * 3)
    }

    fn begin_block(&mut self, first: &Entry) {
        self.first.get_or_insert_with(|| (*first).into());
        let Some(handle) = self.unlisted.take() else { return };
        self.index.add(&self.last, Some(first.key), handle);
        let filter = self.filter.as_ref();
        if self.index.is_partition_full() || filter.is_some_and(FilterWriter::is_partition_full) {
            self.index.end_partition();
            if let Some(filter) = &mut self.filter {
                filter.end_partition(&self.last.key, first.key);
            }
        }
    }

    fn end_block(&mut self) -> io::Result<()> {
        if !self.block.is_empty() {
            let bytes = self.block.len();
            self.block.last_key().clone_into(&mut self.last.key);
            let handle = self.block.finish(|raw| self.sink.write(raw, true))?;
            self.note_block(handle, bytes);
        }
        Ok(())
    }

    fn note_block(&mut self, handle: BlockHandle, raw_bytes: usize) {
        self.unlisted = Some(handle);
        self.follows_small_block = self.is_small(raw_bytes);
        self.contents.data_blocks += 1;
    }

    fn bounds(&self, deletions: &[RangeDeletion]) -> (InternalKey, InternalKey) {
        let bound = |key, seqno| Entry { key, tag: Tag::new(seqno, Tag::RANGE_DELETE), value: &[] };
        let start = deletions.first().map(|first| bound(&first.from.0, first.seqno));
        // This sorts before every version of the key, which the deletion leaves out.
        let end = deletions.last().map(|last| bound(&last.to.0, Tag::MAX_SEQNO));
        let entries = self.first.iter().flat_map(|first| [first.as_entry(), self.last.as_entry()]);
        let all = entries.chain(start).chain(end);
        let smallest = all.clone().min_by(Entry::order).map(InternalKey::from);
        let largest = all.max_by(Entry::order).map(InternalKey::from);
        (smallest.unwrap_or_default(), largest.unwrap_or_default())
    }

    fn write_range_deletions(&mut self, deletions: &[RangeDeletion]) -> io::Result<BlockHandle> {
        let mut block = BlockBuilder::new(1);
        for RangeDeletion { from, to, seqno } in deletions {
            let tag = Tag::new(*seqno, Tag::RANGE_DELETE);
            block.add(&from.0, &tag.to_bytes(), &to.0);
            self.contents.counts.add(Counts::of(&Entry { key: &from.0, tag, value: &to.0 }));
            self.contents.range_deletions += 1;
        }
        block.finish(|raw| self.sink.write(raw, false))
    }

    /// Gives the file's size.
    fn write_footer(
        &mut self,
        meta_blocks: &BTreeMap<&str, BlockHandle>,
        index: BlockHandle,
    ) -> io::Result<u64> {
        let mut metaindex = BlockBuilder::new(1);
        for (name, handle) in meta_blocks {
            let mut value = Vec::new();
            handle.encode_into(&mut value);
            metaindex.add(name.as_bytes(), &[], &value);
        }
        let footer = Footer {
            format_version: self.options.layout.format_version,
            checksum_type: self.options.checksum,
            salt: self.sink.salt,
            metaindex: metaindex.finish(|raw| self.sink.write(raw, false))?,
            index: Some(index),
        };
        let bytes = footer.encode(self.sink.offset);
        self.sink.file.write_all(&bytes)?;
        Ok(self.sink.offset + bytes.len() as u64)
    }
}
