//! Reads what an SST file says about itself: its footer, metaindex and properties.
//!
//! Checksums are left to RocksDB, which verifies every input of a step.

mod block;
mod filter;
mod properties;

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use dredge_core::lsm::{Filter, Key, RangeDeletion, TableProperties};

use crate::coding::{fixed32, malformed, varint};
use block::scan;

pub use filter::{FilterKind, FilterShape, filter_shape};

const MAGIC: u64 = 0x88e2_41b7_85f4_cff7;
const FORMAT_0_MAGIC: u64 = 0xdb47_7524_8b80_fb57;
const FOOTER_BYTES: usize = 53;
const BLOCK_TRAILER_BYTES: u64 = 5;
const NEWEST_FORMAT: u32 = 7;
/// A failed allocation would abort the host's process, so no length is believed beyond this.
const MAX_BLOCK_BYTES: u64 = 4 << 20;
/// Of one file. The others then count as single tombstones.
const MAX_RANGE_DELETIONS: usize = 256;

#[derive(Clone, Copy)]
struct BlockHandle {
    offset: u64,
    bytes: u64,
}

/// Malformed bytes give [`ErrorKind::InvalidData`], a newer format [`ErrorKind::Unsupported`].
pub fn read(file: &mut (impl Read + Seek)) -> io::Result<TableProperties> {
    read_tail(file).map(|tail| tail.table_properties)
}

/// The id of the database that wrote the file. Errors are those of [`read`].
pub fn database_id(file: &mut (impl Read + Seek)) -> io::Result<Option<Vec<u8>>> {
    let id = read_tail(file)?.property(b"rocksdb.creating.db.identity");
    // A file that was written for ingestion names no database.
    Ok(id.filter(|id| !id.is_empty() && id != b"SST Writer"))
}

/// The names of the properties that the owner's collectors have added.
pub fn custom_properties(file: &mut (impl Read + Seek)) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    scan(&read_tail(file)?.properties, |name, _| {
        names.extend(properties::is_custom(name).then(|| String::from_utf8_lossy(name).into()));
        Some(())
    });
    Ok(names)
}

/// Errors are those of [`read`].
pub fn range_deletions(file: &mut (impl Read + Seek)) -> io::Result<Vec<RangeDeletion>> {
    let mut place = None;
    scan(&read_tail(file)?.metaindex, |name, value| {
        place = place.or(handle(value).filter(|_| name == b"rocksdb.range_del"));
        Some(())
    });
    let Some(place) = place else { return Ok(Vec::new()) };
    let length = file.seek(SeekFrom::End(0))?;
    let mut deletions = Vec::new();
    scan(&read_block(file, place, length, "list of range deletions")?, |key, end| {
        let (start, seqno_and_type) = key.split_last_chunk()?;
        let seqno = u64::from_le_bytes(*seqno_and_type) >> 8;
        deletions.push(RangeDeletion { from: Key(start.to_vec()), to: Key(end.to_vec()), seqno });
        (deletions.len() < MAX_RANGE_DELETIONS).then_some(())
    });
    Ok(deletions)
}

struct Tail {
    table_properties: TableProperties,
    metaindex: Vec<u8>,
    properties: Vec<u8>,
}

impl Tail {
    fn property(&self, wanted: &[u8]) -> Option<Vec<u8>> {
        let mut found = None;
        scan(&self.properties, |name, value| {
            found = found.take().or((name == wanted).then(|| value.to_vec()));
            Some(())
        });
        found
    }
}

fn read_tail(file: &mut (impl Read + Seek)) -> io::Result<Tail> {
    let length = file.seek(SeekFrom::End(0))?;
    let footer_offset = length.checked_sub(FOOTER_BYTES as u64).ok_or_else(|| bad("footer"))?;
    let mut footer = [0; FOOTER_BYTES];
    file.seek(SeekFrom::Start(footer_offset))?;
    file.read_exact(&mut footer)?;
    let (format_version, metaindex) =
        parse_footer(&footer, footer_offset).ok_or_else(|| bad("footer"))?;
    if format_version > NEWEST_FORMAT {
        return Err(io::Error::new(
            ErrorKind::Unsupported,
            format!(
                "it has format version {format_version}, and the newest known is {NEWEST_FORMAT}"
            ),
        ));
    }

    let metaindex = read_block(file, metaindex, length, "metaindex")?;
    let (filter, properties) = parse_metaindex(&metaindex).ok_or_else(|| bad("metaindex"))?;
    let properties = read_block(file, properties, length, "properties block")?;
    let mut table_properties =
        properties::parse(&properties).ok_or_else(|| bad("properties block"))?;
    table_properties.layout.filter = filter;
    table_properties.layout.format_version = format_version;
    Ok(Tail { table_properties, metaindex, properties })
}

fn parse_footer(footer: &[u8; FOOTER_BYTES], offset: u64) -> Option<(u32, BlockHandle)> {
    match u64::from_le_bytes(*footer.last_chunk()?) {
        FORMAT_0_MAGIC => Some((0, handle(&footer[5..])?)),
        MAGIC => match fixed32(&footer[41..])? {
            version @ ..6 => Some((version, handle(&footer[1..])?)),
            version => {
                let bytes = u64::from(fixed32(&footer[13..])?);
                let offset = offset.checked_sub(BLOCK_TRAILER_BYTES + bytes)?;
                Some((version, BlockHandle { offset, bytes }))
            }
        },
        _ => None,
    }
}

fn parse_metaindex(block: &[u8]) -> Option<(Filter, BlockHandle)> {
    let mut filter = Filter::None;
    let mut properties = None;
    scan(block, |name, value| {
        if name == b"rocksdb.properties" {
            properties = handle(value);
        } else if name.starts_with(b"partitionedfilter.") {
            filter = Filter::Partitioned;
        } else if name.starts_with(b"fullfilter.") || name.starts_with(b"filter.") {
            filter = Filter::Full;
        }
        Some(())
    })?;
    Some((filter, properties?))
}

fn handle(mut bytes: &[u8]) -> Option<BlockHandle> {
    Some(BlockHandle { offset: varint(&mut bytes)?, bytes: varint(&mut bytes)? })
}

fn read_block(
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

fn bad(part: &str) -> io::Error {
    malformed(format!("its {part} is not that of an SST file"))
}
