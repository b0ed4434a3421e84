//! Writes an SST file's properties.

use std::collections::BTreeMap;

use dredge_core::lsm::Compression;

use super::filter::WrittenFilter;
use super::index::{IndexWriter, WrittenIndex};
use super::options::{Provenance, TableOptions};
use crate::coding::encoded;
use crate::sst::block_builder::BlockBuilder;
use crate::sst::codec::identify;
use crate::sst::counts::Counts;
use crate::sst::footer::BLOCK_TRAILER_BYTES;
use crate::sst::properties::{INDEXES, OWN_PREFIX};

#[derive(Default)]
pub(super) struct Contents {
    pub counts: Counts,
    pub range_deletions: u64,
    pub data_blocks: u64,
    pub data_bytes: u64,
}

/// By their names without "rocksdb.".
#[derive(Default)]
pub(super) struct Properties(BTreeMap<&'static str, Vec<u8>>);

impl Properties {
    pub fn describe_rows(&mut self, contents: &Contents) {
        let Contents { counts, range_deletions, data_blocks, data_bytes } = *contents;
        self.number("num.entries", counts.entries);
        self.number("deleted.keys", counts.deletions);
        self.number("num.range-deletions", range_deletions);
        self.number("merge.operands", 0);
        self.number("raw.key.size", counts.key_bytes);
        self.number("raw.value.size", counts.value_bytes);
        self.number("fixed.key.length", 0);
        self.number("key.smallest.seqno", counts.smallest_seqno);
        self.number("key.largest.seqno", counts.largest_seqno);
        self.number("num.data.blocks", data_blocks);
        self.number("data.size", data_bytes);
        self.number("tail.start.offset", data_bytes);
    }

    pub fn describe_index(&mut self, writer: &IndexWriter, index: &WrittenIndex) {
        self.number("index.size", index.bytes + BLOCK_TRAILER_BYTES);
        self.number("index.key.is.user.key", (!writer.has_tags).into());
        self.number("index.value.is.delta.encoded", writer.has_deltas().into());
        if index.partitions > 0 {
            self.number("index.partitions", index.partitions);
            self.number("top-level.index.size", index.root_bytes);
        }
    }

    pub fn describe_filter(&mut self, filter: Option<&WrittenFilter>) {
        self.number("filter.size", filter.map_or(0, |filter| filter.bytes));
        self.number("num.filter_entries", filter.map_or(0, |filter| filter.entries));
    }

    pub fn describe_options(&mut self, options: &TableOptions) {
        let TableOptions { layout, prefix, compression_level, .. } = *options;
        let flag = |is_on| if is_on { "1" } else { "0" };
        let index = INDEXES.iter().position(|kind| *kind == layout.index).unwrap_or(0);
        self.number("format.version", layout.format_version.into());
        self.text("comparator", "leveldb.BytewiseComparator");
        self.text("prefix.extractor.name", prefix.map_or("nullptr".into(), |own| own.name()));
        self.text("block.based.table.index.type", (index as u32).to_le_bytes());
        self.text("block.based.table.whole.key.filtering", flag(options.whole_key_filtering));
        self.text("block.based.table.prefix.filtering", flag(prefix.is_some()));

        let (number, name) = identify(layout.compression);
        let compression = match (layout.format_version, layout.compression) {
            (..7, _) => name.into(),
            (_, Compression::None) => ";;".into(),
            _ => format!("BuiltinV2;{number:02X};"),
        };
        self.text("compression", compression);
        self.text("compression_options", format!("level={compression_level}; _type={number}; "));
    }

    pub fn describe_origin(&mut self, origin: &Provenance, file_number: u64) {
        self.number("original.file.number", file_number);
        self.number("column.family.id", origin.family_id);
        self.text("column.family.name", &origin.family_name);
        self.text("merge.operator", &origin.merge_operator);
        self.text("filter.policy", &origin.filter_policy);
        self.text("property.collectors", "[]");
        self.text("creating.db.identity", &origin.database_id);
        self.text("creating.session.identity", &origin.session_id);
        self.number("creation.time", origin.oldest_ancestor_time);
        self.number("oldest.key.time", 0);
        self.number("file.creation.time", origin.creation_time);
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut block = BlockBuilder::new(usize::MAX);
        for (name, value) in self.0.iter().filter(|(_, value)| !value.is_empty()) {
            block.add(&[OWN_PREFIX, name.as_bytes()].concat(), &[], value);
        }
        block.finish(<[u8]>::to_vec)
    }

    fn number(&mut self, name: &'static str, value: u64) {
        self.0.insert(name, encoded(value));
    }

    fn text(&mut self, name: &'static str, value: impl AsRef<[u8]>) {
        self.0.insert(name, value.as_ref().to_vec());
    }
}
