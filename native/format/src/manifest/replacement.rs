//! The record with which a compaction replaces its inputs.

use super::edit::{DELETED_FILE, FAMILY, NEW_FILE_4, NEXT_FILE};
use super::record::Record;
use super::{FileMetadata, field};
use crate::coding::encoded;
use crate::sst::WrittenTable;

pub struct NewTable {
    pub table: WrittenTable,
    /// RocksDB compares it with the one that it derives from the file's properties.
    pub unique_id: [u8; 16],
}

pub struct Replacement<'a> {
    pub family: u64,
    pub inputs: &'a [FileMetadata],
    pub level: usize,
    pub outputs: &'a [NewTable],
    pub next_file: u64,
}

impl Replacement<'_> {
    pub fn encode(&self) -> Vec<u8> {
        let mut record = Record::default().number(NEXT_FILE, self.next_file);
        for input in self.inputs {
            record = record.number(DELETED_FILE, input.level as u64).tag(input.number);
        }
        // The outputs take the place of the oldest input in the order of L0.
        let epoch = self.inputs.iter().map(|input| input.epoch).min().unwrap_or(0);
        for NewTable { table, unique_id } in self.outputs {
            record = record
                .number(NEW_FILE_4, self.level as u64)
                .tag(table.number)
                .tag(table.bytes)
                .bytes(&table.smallest.encode())
                .bytes(&table.largest.encode())
                .tag(table.smallest_seqno)
                .tag(table.largest_seqno)
                .text(field::OLDEST_ANCESTOR, &encoded(table.oldest_ancestor_time))
                .text(field::CREATION_TIME, &encoded(table.creation_time))
                .text(field::EPOCH, &encoded(epoch))
                .text(field::UNIQUE_ID, unique_id)
                .text(field::TAIL_BYTES, &encoded(table.tail_bytes))
                .tag(field::END);
        }
        record.number(FAMILY, self.family).0
    }
}
