//! What an SST file's filter shows of the policy that built it.

use std::io::{self, Read, Seek, SeekFrom};

use super::block::scan;
use super::footer::{BLOCK_TRAILER_BYTES, BlockHandle};
use super::tail::{BLOCK_FILTER, FULL_FILTER, PARTITIONED_FILTER, bad, read_tail};

/// Each filter, and each partition of one, ends in this many bytes about itself.
const METADATA_BYTES: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilterShape {
    pub kind: FilterKind,
    pub is_partitioned: bool,
    pub bytes: u64,
    /// The file's entries. The filter has a key only once, and may have prefixes too.
    pub keys: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilterKind {
    Bloom {
        probes: u8,
    },
    /// Of format versions before 5.
    LegacyBloom {
        probes: u8,
    },
    Ribbon,
    /// One for each data block, which RocksDB 7 dropped.
    BlockBased,
}

/// `None` for a file without a filter. Errors are those of [`read`](super::read).
pub fn filter_shape(file: &mut (impl Read + Seek)) -> io::Result<Option<FilterShape>> {
    let tail = read_tail(file)?;
    let mut found = None;
    scan(&tail.metaindex, |name, value| {
        let styles = [BLOCK_FILTER, FULL_FILTER, PARTITIONED_FILTER];
        if let Some(style) = styles.into_iter().find(|style| name.starts_with(style.as_bytes())) {
            found = Some((style, BlockHandle::decode(&mut &*value)?));
        }
        Some(())
    });
    let bytes = tail.number("rocksdb.filter.size");
    let Some((style, block)) = found.filter(|_| bytes > METADATA_BYTES) else { return Ok(None) };
    let is_partitioned = style == PARTITIONED_FILTER;
    // The last partition lies right before the index of all of them.
    let end = match is_partitioned {
        true => block.offset.checked_sub(BLOCK_TRAILER_BYTES),
        false => block.offset.checked_add(block.bytes),
    };
    let start = end.and_then(|end| end.checked_sub(METADATA_BYTES)).ok_or_else(|| bad("filter"))?;
    let mut metadata = [0; METADATA_BYTES as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut metadata).map_err(|_| bad("filter"))?;
    let kind = match metadata {
        _ if style == BLOCK_FILTER => FilterKind::BlockBased,
        [0xff, _, probes, ..] => FilterKind::Bloom { probes: probes & 31 },
        [0xfe, ..] => FilterKind::Ribbon,
        [0, ..] => return Ok(None),
        [probes, ..] => FilterKind::LegacyBloom { probes },
    };
    let keys = tail.table_properties.entries.saturating_sub(tail.table_properties.range_deletions);
    Ok(Some(FilterShape { kind, is_partitioned, bytes, keys }))
}
