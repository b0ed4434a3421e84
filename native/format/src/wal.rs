//! One record of a WAL: RocksDB's `WriteBatch`.

use std::collections::BTreeSet;

use crate::coding::varint;

/// What the batches of some WALs hold.
#[derive(Clone, Debug, Default)]
pub struct Writes {
    pub last_sequence: u64,
    pub families: BTreeSet<u64>,
    pub families_with_operands: BTreeSet<u64>,
    /// Such a transaction's rows reach the files before it commits.
    pub has_early_writes: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Operand,
    /// Writes nothing by itself.
    Marker,
    EarlyWrites,
}

/// The kind, whether a column family's id comes first, and how many strings follow.
fn shape(tag: u8) -> Option<(Kind, bool, usize)> {
    Some(match tag {
        0x00 | 0x07 => (Kind::Plain, false, 1), // delete, single delete
        0x04 | 0x08 => (Kind::Plain, true, 1),
        0x01 | 0x0f | 0x16 => (Kind::Plain, false, 2), // put, range deletion, wide columns
        0x05 | 0x0e | 0x17 => (Kind::Plain, true, 2),
        0x02 => (Kind::Operand, false, 2),
        0x06 => (Kind::Operand, true, 2),
        0x09 | 0x0d => (Kind::Marker, false, 0), // begin prepare, no-op
        0x03 | 0x0a..=0x0c => (Kind::Marker, false, 1), // log data, end prepare, commit, rollback
        0x12 | 0x13 => (Kind::EarlyWrites, false, 0), // begin of WritePrepared, of WriteUnprepared
        _ => return None,
    })
}

impl Writes {
    /// `None` for a batch with an entry that is not understood.
    pub fn add(&mut self, batch: &[u8]) -> Option<()> {
        let (first, rest) = batch.split_first_chunk()?;
        let (count, mut rest) = rest.split_first_chunk()?;
        let end = u64::from_le_bytes(*first).checked_add(u32::from_le_bytes(*count).into())?;
        self.last_sequence = self.last_sequence.max(end.saturating_sub(1));
        while let Some(tag) = rest.split_off_first() {
            let (kind, names_family, strings) = shape(*tag)?;
            let family = if names_family { varint(&mut rest)? } else { 0 };
            for _ in 0..strings {
                let length = varint(&mut rest)?.try_into().ok()?;
                rest.split_off(..length)?;
            }
            if kind != Kind::Marker && kind != Kind::EarlyWrites {
                self.families.insert(family);
            }
            self.families_with_operands.extend((kind == Kind::Operand).then_some(family));
            self.has_early_writes |= kind == Kind::EarlyWrites;
        }
        Some(())
    }
}
