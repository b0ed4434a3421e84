//! The properties block of an SST file.

use dredge_core::lsm::{Compression, Index, TableProperties};

use super::block::scan;
use crate::coding::{fixed32, varint};

/// In the order of RocksDB's numbers for them.
const COMPRESSIONS: [(&str, Compression); 8] = [
    ("NoCompression", Compression::None),
    ("Snappy", Compression::Snappy),
    ("Zlib", Compression::Zlib),
    ("BZip2", Compression::Bzip2),
    ("LZ4", Compression::Lz4),
    ("LZ4HC", Compression::Lz4hc),
    ("Xpress", Compression::Xpress),
    ("ZSTD", Compression::Zstd),
];
const INDEXES: [Index; 4] =
    [Index::Binary, Index::Hash, Index::Partitioned, Index::BinaryWithFirstKey];

const OWN_PREFIX: &[u8] = b"rocksdb.";

pub(super) fn is_custom(name: &[u8]) -> bool {
    !name.starts_with(OWN_PREFIX)
}

pub(super) fn parse(block: &[u8]) -> Option<TableProperties> {
    let mut properties = TableProperties::default();
    let mut used = Compression::Unknown;
    let mut configured = None;
    let mut entries = None;
    scan(block, |name, value| {
        let number = || varint(&mut &*value);
        let text = || str::from_utf8(value).ok();
        properties.has_custom_properties |= is_custom(name);
        match name.strip_prefix(OWN_PREFIX).unwrap_or_default() {
            b"num.entries" => entries = Some(number()?),
            b"deleted.keys" => properties.deletions = number()?,
            b"num.range-deletions" => properties.range_deletions = number()?,
            b"merge.operands" => properties.merge_operands = number()?,
            b"num.data.blocks" => properties.data_blocks = number()?,
            b"data.size" => properties.data_bytes = number()?,
            b"raw.key.size" | b"raw.value.size" => {
                properties.raw_bytes = properties.raw_bytes.checked_add(number()?)?;
            }
            b"block.based.table.index.type" => {
                properties.layout.index = *INDEXES.get(fixed32(value)? as usize)?;
            }
            b"compression" => used = compression_used(text()?),
            b"compression_options" => configured = compression_configured(text()?),
            _ => {}
        }
        Some(())
    })?;
    properties.layout.compression = configured.unwrap_or(used);
    Some(TableProperties { entries: entries?, ..properties })
}

/// A name, or from format 7 on `manager;types;` with the types that some block ended up with.
fn compression_used(property: &str) -> Compression {
    let found = match property.split(';').nth(1) {
        Some("") => COMPRESSIONS.first(),
        Some(types) => usize::from_str_radix(types, 16).ok().and_then(|n| COMPRESSIONS.get(n)),
        None => COMPRESSIONS.iter().find(|(name, _)| *name == property),
    };
    found.map_or(Compression::Unknown, |(_, compression)| *compression)
}

/// Newer writers also note the type that they were asked for.
fn compression_configured(property: &str) -> Option<Compression> {
    let number = property.split(';').find_map(|option| option.trim().strip_prefix("_type="))?;
    COMPRESSIONS.get(number.parse::<usize>().ok()?).map(|(_, compression)| *compression)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_7_lists_no_type_for_a_file_that_is_not_compressed() {
        let found = [";;", ";07;", "ZSTD", "acme;80;"].map(compression_used);
        let [none, zstd, unknown] = [Compression::None, Compression::Zstd, Compression::Unknown];
        assert_eq!(found, [none, zstd, zstd, unknown]);
    }
}
