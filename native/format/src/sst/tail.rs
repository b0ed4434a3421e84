//! The footer, the metaindex and the properties of an SST file.

use std::io::{self, Read, Seek, SeekFrom};

use dredge_core::lsm::{Filter, TableProperties};

use super::block::scan;
use super::footer::{BlockHandle, FOOTER_BYTES, Footer};
use super::properties;
use crate::coding::{malformed, unsupported, varint};

pub(super) const PROPERTIES: &str = "rocksdb.properties";
pub(super) const RANGE_DELETIONS: &str = "rocksdb.range_del";
pub(super) const INDEX: &str = "rocksdb.index";
pub(super) const FULL_FILTER: &str = "fullfilter.";
pub(super) const PARTITIONED_FILTER: &str = "partitionedfilter.";
pub(super) const BLOCK_FILTER: &str = "filter.";

const NEWEST_FORMAT: u32 = 7;
/// A failed allocation would abort the host's process, so no length is believed beyond this.
const MAX_BLOCK_BYTES: u64 = 4 << 20;

pub(super) struct Tail {
    pub file_bytes: u64,
    pub footer: Footer,
    pub table_properties: TableProperties,
    pub metaindex: Vec<u8>,
    pub properties: Vec<u8>,
}

impl Tail {
    pub fn property(&self, name: &str) -> Option<Vec<u8>> {
        find(&self.properties, name)
    }

    /// 0 if the file lacks it.
    pub fn number(&self, name: &str) -> u64 {
        self.property(name).and_then(|value| varint(&mut value.as_slice())).unwrap_or(0)
    }

    pub fn meta_block(&self, name: &str) -> Option<BlockHandle> {
        BlockHandle::decode(&mut find(&self.metaindex, name)?.as_slice())
    }
}

fn find(block: &[u8], wanted: &str) -> Option<Vec<u8>> {
    let mut found = None;
    scan(block, |name, value| {
        found = (name == wanted.as_bytes()).then(|| value.to_vec());
        found.is_none().then_some(())
    });
    found
}

pub(super) fn read_tail(file: &mut (impl Read + Seek)) -> io::Result<Tail> {
    let file_bytes = file.seek(SeekFrom::End(0))?;
    let offset = file_bytes.checked_sub(FOOTER_BYTES as u64).ok_or_else(|| bad("footer"))?;
    let mut footer = [0; FOOTER_BYTES];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut footer)?;
    if let Some(version) = Footer::format_version(&footer).filter(|found| *found > NEWEST_FORMAT) {
        return Err(unsupported(format!(
            "it has format version {version}, and the newest known is {NEWEST_FORMAT}"
        )));
    }
    let footer = Footer::decode(&footer, offset).ok_or_else(|| bad("footer"))?;
    // No checksum covers this, and RocksDB would try to allocate whatever it states.
    if footer.index.is_some_and(|index| index.end() > file_bytes) {
        return Err(bad("footer"));
    }

    let metaindex = read_unchecked(file, footer.metaindex, file_bytes, "metaindex")?;
    let (filter, properties) = parse_metaindex(&metaindex).ok_or_else(|| bad("metaindex"))?;
    let properties = read_unchecked(file, properties, file_bytes, "properties block")?;
    let mut table_properties =
        properties::parse(&properties).ok_or_else(|| bad("properties block"))?;
    table_properties.layout.filter = filter;
    table_properties.layout.format_version = footer.format_version;
    Ok(Tail { file_bytes, footer, table_properties, metaindex, properties })
}

fn parse_metaindex(block: &[u8]) -> Option<(Filter, BlockHandle)> {
    let mut filter = Filter::None;
    let mut properties = None;
    scan(block, |name, mut value| {
        let starts_with = |start: &str| name.starts_with(start.as_bytes());
        if name == PROPERTIES.as_bytes() {
            properties = BlockHandle::decode(&mut value);
        } else if starts_with(PARTITIONED_FILTER) {
            filter = Filter::Partitioned;
        } else if starts_with(FULL_FILTER) || starts_with(BLOCK_FILTER) {
            filter = Filter::Full;
        }
        Some(())
    })?;
    Some((filter, properties?))
}

pub(super) fn read_unchecked(
    file: &mut (impl Read + Seek),
    BlockHandle { offset, bytes }: BlockHandle,
    file_bytes: u64,
    name: &str,
) -> io::Result<Vec<u8>> {
    if bytes > MAX_BLOCK_BYTES || offset.saturating_add(bytes) > file_bytes {
        return Err(bad(name));
    }
    let mut block = vec![0; bytes as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut block)?;
    Ok(block)
}

pub(super) fn bad(part: &str) -> io::Error {
    malformed(format!("its {part} is not that of an SST file"))
}
