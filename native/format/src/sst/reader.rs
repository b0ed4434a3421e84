//! Reads the rows of an SST file, block by block.
//!
//! Damage gives [`io::ErrorKind::InvalidData`], and what is not understood
//! [`io::ErrorKind::Unsupported`]. Each message is a clause about "it".

use std::io::{self, Read, Seek};

use dredge_core::lsm::{Compression, Index, Key, RangeDeletion};
use dredge_core::quoted;

use super::block::scan;
use super::block_reader::{BlockReader, StoredBlock};
use super::codec::{Codec, DEFAULT_LEVEL};
use super::data_block::DataBlock;
use super::entry::Tag;
use super::index::{BlockIndex, IndexFormat};
use super::properties::{compression_option, is_understood};
use super::tail::{
    BLOCK_FILTER, FULL_FILTER, INDEX, PARTITIONED_FILTER, PROPERTIES, RANGE_DELETIONS, Tail, bad,
    read_tail,
};
use crate::coding::{fixed32, malformed, unsupported};

pub struct TableReader<F> {
    tail: Tail,
    blocks: BlockReader<F>,
    global_seqno: Option<u64>,
    compression_level: Option<i32>,
}

impl<F: Read + Seek> TableReader<F> {
    /// `largest_seqno` is the MANIFEST's, which an ingested file gives to all its entries.
    pub fn open(mut file: F, largest_seqno: u64, codec: &dyn Codec) -> io::Result<Self> {
        let tail = read_tail(&mut file)?;
        let mut blocks = BlockReader::new(file, &tail);
        verify_tail(&tail, &mut blocks)?;
        check_understood(&tail, codec)?;

        let ingested = tail.property("rocksdb.external_sst_file.version");
        let has_global_seqno = ingested.is_some_and(|version| fixed32(&version) == Some(2));
        let options = tail.property("rocksdb.compression_options").unwrap_or_default();
        let compression_level =
            match compression_option(&String::from_utf8_lossy(&options), "level=") {
                Some(level) => level.parse().ok(),
                // Very old files do not record it.
                None => Some(DEFAULT_LEVEL),
            };
        let global_seqno = Some(largest_seqno).filter(|seqno| has_global_seqno && *seqno > 0);
        Ok(Self { tail, blocks, global_seqno, compression_level })
    }

    pub fn file_bytes(&self) -> u64 {
        self.tail.file_bytes
    }

    /// As its properties state. Range deletions lie elsewhere.
    pub fn entries_in_blocks(&self) -> u64 {
        let properties = &self.tail.table_properties;
        properties.entries.saturating_sub(properties.range_deletions)
    }

    pub fn index(&mut self, codec: &mut dyn Codec) -> io::Result<BlockIndex> {
        const PARTITIONS_READ_AHEAD: usize = 64 << 10;
        let Self { tail, blocks, .. } = self;
        let kind = tail.table_properties.layout.index;
        let format = IndexFormat {
            has_tags: tail.number("rocksdb.index.key.is.user.key") == 0,
            has_deltas: tail.number("rocksdb.index.value.is.delta.encoded") != 0,
            has_first_keys: kind == Index::BinaryWithFirstKey,
        };
        let mut raw = Vec::new();
        let mut read_into = |index: &mut BlockIndex, handle, read_ahead| {
            blocks.read(handle, read_ahead)?;
            blocks.unpack(codec, &mut raw)?;
            index.extend(&raw, format)
        };
        let root = tail.footer.index.or_else(|| tail.meta_block(INDEX));
        let mut index = BlockIndex::default();
        read_into(&mut index, root.ok_or_else(|| bad("metaindex"))?, 0)?;
        if kind == Index::Partitioned {
            let partitions = std::mem::take(&mut index);
            for handle in (0..partitions.len()).filter_map(|number| partitions.handle(number)) {
                read_into(&mut index, handle, PARTITIONS_READ_AHEAD)?;
            }
        }
        if index.len() as u64 != tail.table_properties.data_blocks {
            return Err(malformed("its index does not list all its blocks"));
        }
        Ok(index)
    }

    /// As they are written. They count only within the file's range in the MANIFEST.
    pub fn range_deletions(&mut self, codec: &mut dyn Codec) -> io::Result<Vec<RangeDeletion>> {
        let mut block = DataBlock::default();
        if let Some(handle) = self.tail.meta_block(RANGE_DELETIONS) {
            self.blocks.read(handle, 0)?;
            self.blocks.unpack(codec, &mut block.bytes)?;
            block.decode(self.global_seqno)?;
        }
        let is_whole = block.len() as u64 == self.tail.table_properties.range_deletions;
        if !is_whole || block.entries().any(|entry| entry.tag.kind() != Tag::RANGE_DELETE) {
            return Err(bad("list of range deletions"));
        }
        let deletions = block.entries().map(|entry| RangeDeletion {
            from: Key(entry.key.to_vec()),
            to: Key(entry.value.to_vec()),
            seqno: entry.tag.seqno(),
        });
        Ok(deletions.collect())
    }

    /// False after the last block. Every entry of `block` is a put or a delete.
    pub fn read_block(
        &mut self,
        (index, number): (&BlockIndex, usize),
        read_ahead: usize,
        codec: &mut dyn Codec,
        block: &mut DataBlock,
    ) -> io::Result<bool> {
        let Some(handle) = index.handle(number) else { return Ok(false) };
        self.blocks.read(handle, read_ahead)?;
        self.blocks.unpack(codec, &mut block.bytes)?;
        block.decode(self.global_seqno)?;
        let mut tags = block.entries().map(|entry| entry.tag);
        let has_only_puts = block.counts().deletions == 0;
        let is_unknown = |tag: &Tag| !tag.is_put() && !tag.is_delete();
        match if has_only_puts { None } else { tags.find(is_unknown) } {
            Some(tag) => Err(unsupported(format!("it has an entry of type {}", tag.kind()))),
            None if block.is_empty() => Err(bad("data block")),
            None => Ok(true),
        }
    }

    /// The block last read, if a file with this compression could hold it as it is.
    pub fn stored_as(&self, compression: Compression, level: i32) -> Option<StoredBlock<'_>> {
        let stored = self.blocks.last();
        let has_levels = !matches!(compression, Compression::None | Compression::Snappy);
        let is_alike = self.tail.table_properties.layout.compression == compression
            && (!has_levels || self.compression_level == Some(level))
            && [compression, Compression::None].contains(&stored.compression());
        (is_alike && self.global_seqno.is_none()).then_some(stored)
    }
}

pub(super) fn verify_tail(
    tail: &Tail,
    blocks: &mut BlockReader<impl Read + Seek>,
) -> io::Result<()> {
    blocks.read(tail.footer.metaindex, 0)?;
    let properties = tail.meta_block(PROPERTIES).ok_or_else(|| bad("metaindex"))?;
    // Ingestion may write the sequence number into the file, and leaves the checksum as it was.
    match tail.property("rocksdb.external_sst_file.global_seqno") {
        Some(seqno) if seqno.iter().any(|byte| *byte != 0) => {
            blocks.read_patched(properties, &seqno)?;
        }
        _ => blocks.read(properties, 0)?,
    }
    Ok(())
}

fn check_understood(tail: &Tail, codec: &dyn Codec) -> io::Result<()> {
    let layout = tail.table_properties.layout;
    if layout.format_version < 2 {
        return Err(unsupported(format!("it has format version {}", layout.format_version)));
    }
    let compression = tail.property("rocksdb.compression").unwrap_or_default();
    let is_built_in = match String::from_utf8_lossy(&compression).split_once(';') {
        Some((manager, _)) => ["", "BuiltinV2"].contains(&manager),
        None => true,
    };
    if !is_built_in || layout.compression != Compression::None && !codec.reads(layout.compression) {
        let name = quoted(&String::from_utf8_lossy(&compression));
        return Err(unsupported(format!("it has the compression {name}")));
    }
    // RocksDB 5 counts range deletions in other ways, and records no compression options.
    if tail.meta_block(RANGE_DELETIONS).is_some()
        && tail.property("rocksdb.compression_options").is_none()
    {
        return Err(unsupported("it has range deletions from a very old RocksDB"));
    }

    let is_known_block = |name: &[u8]| {
        let whole = [PROPERTIES, RANGE_DELETIONS, INDEX];
        let starts = [FULL_FILTER, PARTITIONED_FILTER, BLOCK_FILTER, "rocksdb.hashindex."];
        whole.iter().any(|known| name == known.as_bytes())
            || starts.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    check_names(&tail.metaindex, "block", is_known_block)?;
    check_names(&tail.properties, "property", is_understood)
}

fn check_names(block: &[u8], what: &str, is_known: impl Fn(&[u8]) -> bool) -> io::Result<()> {
    let mut unknown = None;
    scan(block, |name, _| {
        unknown = (!is_known(name)).then(|| quoted(&String::from_utf8_lossy(name)));
        unknown.is_none().then_some(())
    });
    unknown.map_or(Ok(()), |name| Err(unsupported(format!("it has the {what} {name}"))))
}
