//! RocksDB's integers and checksums. Every reader answers `None` to malformed bytes.

use std::io::{self, ErrorKind};

#[inline]
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[inline]
pub(crate) fn put_varint(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub(crate) fn encoded(value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    put_varint(&mut bytes, value);
    bytes
}

#[inline]
pub(crate) fn length(bytes: &mut &[u8]) -> Option<usize> {
    varint(bytes)?.try_into().ok()
}

pub(crate) fn fixed32(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}

/// A CRC32C as RocksDB stores it: rotated and offset.
pub fn masked(checksum: u32) -> [u8; 4] {
    checksum.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

pub(crate) fn malformed(problem: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, problem.into())
}

pub(crate) fn unsupported(problem: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::Unsupported, problem.into())
}
