//! RocksDB's log format, which MANIFEST and WAL files share: checksummed records in 32 KB blocks.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use crate::coding::{malformed, masked};

const BLOCK_BYTES: u64 = 32 << 10;
const HEADER_BYTES: usize = 7;
const FULL: u8 = 1;
const FIRST: u8 = 2;
const MIDDLE: u8 = 3;
const LAST: u8 = 4;
/// A note on the WAL before this one.
const PREDECESSOR: u8 = 130;

/// Can go on reading once the file has grown.
pub struct Reader<F> {
    file: BufReader<F>,
    /// Just after the last whole record.
    end: u64,
    offset: u64,
    is_torn: bool,
    has_unknown_record: bool,
}

impl<F: Read + Seek> Reader<F> {
    pub fn new(file: F) -> Self {
        let file = BufReader::with_capacity(1 << 16, file);
        Self { file, end: 0, offset: 0, is_torn: false, has_unknown_record: false }
    }

    /// A WAL that is compressed or recycled has such records. Reading ends at the first.
    pub fn has_unknown_record(&self) -> bool {
        self.has_unknown_record
    }

    /// Whether the file ends inside a record, as after a crash of its writer.
    pub fn is_torn(&self) -> bool {
        self.is_torn
    }

    /// Just after the last whole record.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// `None` at the end. Damage gives [`io::ErrorKind::InvalidData`].
    pub fn next_record(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut record = Vec::new();
        let mut has_begun = false;
        self.is_torn = false;
        while let Some(kind) = self.append_fragment(&mut record)? {
            match (kind, has_begun) {
                (FIRST, false) | (MIDDLE, true) => has_begun = true,
                (FULL, false) | (LAST, true) => {
                    self.end = self.offset;
                    return Ok(Some(record));
                }
                (FULL..=LAST, _) => return Err(self.damage("is out of order")),
                _ => {
                    record.clear();
                    has_begun = false;
                }
            }
        }
        self.is_torn |= has_begun;
        self.offset = self.file.seek(SeekFrom::Start(self.end))?;
        Ok(None)
    }

    fn append_fragment(&mut self, record: &mut Vec<u8>) -> io::Result<Option<u8>> {
        let mut header = Vec::new();
        if self.room() < HEADER_BYTES as u64 {
            self.take(self.room(), &mut Vec::new())?;
        }
        let is_whole = self.take(HEADER_BYTES as u64, &mut header)?;
        if header.iter().all(|byte| *byte == 0) {
            // Writes that never reached the disk. Anything after them means damage.
            self.is_torn = !header.is_empty();
            let is_end = !is_whole || self.is_rest_zero()?;
            return if is_end { Ok(None) } else { Err(self.damage("is zeroed")) };
        }
        let &[a, b, c, d, low, high, kind] = header.as_slice() else {
            self.is_torn = true;
            return Ok(None);
        };
        let start = record.len();
        let length = u64::from(u16::from_le_bytes([low, high]));
        let room = self.room() % BLOCK_BYTES;
        // As for RocksDB, whatever reaches past the end of the file is torn.
        if !self.take(length.min(room), record)? {
            self.is_torn = true;
            return Ok(None);
        }
        if !matches!(kind, FULL..=LAST | PREDECESSOR) {
            self.has_unknown_record = true;
            return Err(self.damage("is of an unknown type"));
        }
        if length > room {
            return Err(self.damage("is too long"));
        }
        if checksum(kind, &record[start..]) != [a, b, c, d] {
            return Err(self.damage("fails its checksum"));
        }
        Ok(Some(kind))
    }

    fn room(&self) -> u64 {
        BLOCK_BYTES - self.offset % BLOCK_BYTES
    }

    /// False if the file ends first.
    fn take(&mut self, bytes: u64, into: &mut Vec<u8>) -> io::Result<bool> {
        let read = self.file.by_ref().take(bytes).read_to_end(into)? as u64;
        self.offset += read;
        Ok(read == bytes)
    }

    fn is_rest_zero(&mut self) -> io::Result<bool> {
        loop {
            let buffer = self.file.fill_buf()?;
            if buffer.is_empty() || buffer.iter().any(|byte| *byte != 0) {
                return Ok(buffer.is_empty());
            }
            let length = buffer.len();
            self.file.consume(length);
        }
    }

    fn damage(&self, problem: &str) -> io::Error {
        malformed(format!("the record at byte {} {problem}", self.end))
    }
}

/// The bytes that add `records` to a log that is `length` bytes long.
pub fn encode(length: u64, records: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for record in records {
        let mut rest = record.as_slice();
        let mut is_first = true;
        while is_first || !rest.is_empty() {
            let room = (BLOCK_BYTES - (length + bytes.len() as u64) % BLOCK_BYTES) as usize;
            if room < HEADER_BYTES {
                bytes.resize(bytes.len() + room, 0);
                continue;
            }
            let (fragment, left) = rest.split_at(rest.len().min(room - HEADER_BYTES));
            let kind = match (is_first, left.is_empty()) {
                (true, true) => FULL,
                (true, false) => FIRST,
                (false, false) => MIDDLE,
                (false, true) => LAST,
            };
            bytes.extend(checksum(kind, fragment));
            bytes.extend((fragment.len() as u16).to_le_bytes());
            bytes.push(kind);
            bytes.extend(fragment);
            rest = left;
            is_first = false;
        }
    }
    bytes
}

fn checksum(kind: u8, fragment: &[u8]) -> [u8; 4] {
    masked(crc32c::crc32c_append(crc32c::crc32c(&[kind]), fragment))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn read_all(bytes: &[u8]) -> io::Result<(Vec<Vec<u8>>, bool)> {
        let mut reader = Reader::new(Cursor::new(bytes));
        let records = std::iter::from_fn(|| reader.next_record().transpose());
        Ok((records.collect::<io::Result<_>>()?, reader.is_torn()))
    }

    #[test]
    fn reads_what_it_wrote_wherever_the_blocks_end() {
        for first in 32_740..32_775 {
            let records = vec![vec![1; first], vec![2; 9], vec![3; 70_000]];
            let mut bytes = encode(0, &records[..1]);
            bytes.extend(encode(bytes.len() as u64, &records[1..]));
            assert_eq!(read_all(&bytes).unwrap(), (records, false));
        }
    }

    #[test]
    fn tells_a_torn_end_from_damage() {
        let records = vec![vec![1; 100], vec![2; 40_000]];
        let bytes = encode(0, &records);
        for cut in [110, 200, 32_768, bytes.len() - 1] {
            assert_eq!(read_all(&bytes[..cut]).unwrap(), (records[..1].to_vec(), true));
        }
        assert_eq!(read_all(&[&bytes[..], &[0; 50_000]].concat()).unwrap(), (records, true));
        for (range, value) in [(50..51, 9), (107..114, 0)] {
            let mut damaged = bytes.clone();
            damaged[range].fill(value);
            assert_eq!(read_all(&damaged).unwrap_err().kind(), io::ErrorKind::InvalidData);
        }
    }
}
