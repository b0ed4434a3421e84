//! Checks a blob file's checksums. Steps read blob files, and RocksJava has no check for them.

use std::io::{self, BufRead, ErrorKind};

use crate::coding::{malformed, masked};

const MAGIC: [u8; 4] = 2_395_959u32.to_le_bytes();
const FILE_HEADER_BYTES: usize = 30;
/// The footer has the size of a record's header, and like it a checksum of its first bytes.
const HEADER_BYTES: usize = 32;

/// Damage gives [`ErrorKind::InvalidData`], and a file without its footer
/// [`ErrorKind::UnexpectedEof`]. Returns early, and without an error, once `is_stopped`.
pub fn verify(file: &mut impl BufRead, is_stopped: impl Fn() -> bool) -> io::Result<()> {
    let mut header = [0; HEADER_BYTES];
    file.read_exact(&mut header[..FILE_HEADER_BYTES])?;
    check(header.starts_with(&MAGIC), "its header is not that of a blob file")?;
    while !is_stopped() {
        file.read_exact(&mut header)?;
        if file.fill_buf()?.is_empty() && header.starts_with(&MAGIC) {
            return check(masked(crc32c::crc32c(&header[..28])) == header[28..], "bad footer");
        }
        check(masked(crc32c::crc32c(&header[..24])) == header[24..28], "bad record header")?;
        let lengths = header.as_chunks().0.iter().take(2).map(|bytes| u64::from_le_bytes(*bytes));
        let mut left = lengths.fold(0, u64::saturating_add);
        let mut checksum = 0;
        while left > 0 {
            let buffer = file.fill_buf()?;
            let taken = buffer.len().min(usize::try_from(left).unwrap_or(usize::MAX));
            if taken == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            checksum = crc32c::crc32c_append(checksum, &buffer[..taken]);
            file.consume(taken);
            left -= taken as u64;
        }
        check(masked(checksum) == header[28..], "a value's checksum does not match")?;
    }
    Ok(())
}

fn check(holds: bool, problem: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(malformed(problem)) }
}
