//! Reads all of an SST file. The fuzzer uses this too.

use std::io::{self, Cursor};

use dredge_core::lsm::{Compression, RangeDeletion};
use dredge_format::sst::{Codec, DataBlock, InternalKey, TableReader};

/// Repeats what it is given, so that any bytes can reach the parsers behind a codec.
pub struct Repeating;

impl Codec for Repeating {
    fn reads(&self, _: Compression) -> bool {
        true
    }

    fn decompress(&mut self, _: Compression, packed: &[u8], raw: &mut [u8]) -> bool {
        // No real codec gets this much out of a byte, and it would only slow the search.
        let is_plausible = raw.len() <= 64 * packed.len();
        if is_plausible {
            raw.iter_mut().zip(packed.iter().cycle()).for_each(|(to, from)| *to = *from);
        }
        is_plausible
    }

    fn compress(&mut self, _: Compression, _: i32, _: &[u8], _: &mut [u8]) -> Option<usize> {
        None
    }
}

pub type Contents = (Vec<(InternalKey, Vec<u8>)>, Vec<RangeDeletion>);

pub fn read(bytes: &[u8]) -> io::Result<Contents> {
    let mut table = TableReader::open(Cursor::new(bytes), 0, &Repeating)?;
    let index = table.index(&mut Repeating)?;
    let mut block = DataBlock::default();
    let mut entries = Vec::new();
    let mut number = index.seek(&[]);
    while table.read_block((&index, number), 100, &mut Repeating, &mut block)? {
        entries.extend(block.entries().map(|entry| (entry.into(), entry.value.to_vec())));
        number += 1;
    }
    Ok((entries, table.range_deletions(&mut Repeating)?))
}
