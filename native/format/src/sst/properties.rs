//! The properties block of an SST file.

use dredge_core::lsm::{Compression, Index, TableProperties};

use super::block::scan;
use super::codec::COMPRESSIONS;
use crate::coding::{fixed32, varint};

pub(super) const INDEXES: [Index; 4] =
    [Index::Binary, Index::Hash, Index::Partitioned, Index::BinaryWithFirstKey];

pub(super) const OWN_PREFIX: &[u8] = b"rocksdb.";

/// RocksDB's own properties that a merge either follows or may drop. Any other one may change how
/// the rows are read.
const UNDERSTOOD: &str = "
    block.based.table.decoupled.partitioned.filters block.based.table.index.type
    block.based.table.prefix.filtering block.based.table.whole.key.filtering column.family.id
    column.family.name comparator compression compression_options creating.db.identity
    creating.host.identity creating.session.identity creation.time data.block.restart.interval
    data.size deleted.keys external_sst_file.global_seqno external_sst_file.version
    file.creation.time filter.policy filter.size fixed.key.length format.version
    index.block.restart.interval index.key.is.user.key index.partitions index.size
    index.value.is.delta.encoded key.largest.seqno key.smallest.seqno merge.operands
    merge.operator newest.key.time num.data.blocks num.data.blocks.compression.bypassed
    num.data.blocks.compression.rejected num.entries num.filter_entries num.range-deletions
    num.uniform.blocks oldest.key.time original.file.number prefix.extractor.name
    property.collectors raw.key.size raw.value.size sample_for_compression.fast.data.size
    sample_for_compression.slow.data.size seqno.time.map tail.start.offset top-level.index.size
    user.defined.timestamps.persisted";

/// The owner's own properties count as understood: they say nothing to RocksDB.
pub(super) fn is_understood(name: &[u8]) -> bool {
    let is_listed =
        |name| UNDERSTOOD.split_ascii_whitespace().any(|known| known.as_bytes() == name);
    name.strip_prefix(OWN_PREFIX).is_none_or(is_listed)
}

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
    let number = compression_option(property, "_type=")?.parse::<usize>().ok()?;
    COMPRESSIONS.get(number).map(|(_, compression)| *compression)
}

pub(super) fn compression_option<'a>(property: &'a str, label: &str) -> Option<&'a str> {
    property.split(';').find_map(|option| option.trim().strip_prefix(label))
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
