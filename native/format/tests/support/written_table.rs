//! Small SST files with several blocks, in the layouts that the writer has.

use dredge_core::lsm::{Index, Key, Layout, RangeDeletion};
use dredge_format::sst::{
    ChecksumType, DEFAULT_LEVEL, Entry, InternalKey, Provenance, TableOptions, TableWriter, Tag,
};

use crate::whole_table::{Contents, Repeating};

pub fn contents() -> Contents {
    let entry = |row: u64| {
        let kind = [Tag::PUT, Tag::DELETE, Tag::PUT, Tag::SINGLE_DELETE][row as usize % 4];
        let key = format!("{}{:03}", "long ".repeat(row as usize / 12), row / 2).into_bytes();
        (InternalKey { key, tag: Tag::new(100 - row, kind) }, vec![row as u8; row as usize % 9])
    };
    let deletion = RangeDeletion { from: Key(b"a".to_vec()), to: Key(b"b".to_vec()), seqno: 7 };
    ((0..60).map(entry).collect(), vec![deletion])
}

pub fn all(checksum: ChecksumType) -> Vec<Vec<u8>> {
    let layouts = (2..=7).flat_map(|format_version| {
        let layout = |index| Layout { index, format_version, ..Layout::default() };
        [Index::Binary, Index::Partitioned].map(layout)
    });
    layouts.map(|layout| write(layout, checksum)).collect()
}

fn write(layout: Layout, checksum: ChecksumType) -> Vec<u8> {
    let options = TableOptions {
        layout,
        checksum,
        compression_level: DEFAULT_LEVEL,
        max_compressed_bytes_per_kb: 896,
        block_size: 100,
        block_size_deviation: 10,
        block_restart_interval: 3,
        index_block_restart_interval: 2,
        shortens_separators: true,
        enable_index_compression: false,
        metadata_block_size: 80,
        whole_key_filtering: true,
        prefix: None,
    };
    let origin = Provenance::default();
    let mut writer = TableWriter::new(Vec::new(), 1, &options, &origin, Box::new(Repeating), None);
    let (entries, deletions) = contents();
    for (key, value) in &entries {
        writer.add(&Entry { value, ..key.as_entry() }).unwrap();
    }
    writer.finish(&deletions).unwrap().0
}
