//! The checksum after each block.

use twox_hash::{XxHash3_64, XxHash32, XxHash64};

use crate::coding::masked;

/// With RocksDB's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChecksumType {
    None = 0,
    Crc32c = 1,
    XxHash = 2,
    XxHash64 = 3,
    Xxh3 = 4,
}

impl ChecksumType {
    pub(super) fn numbered(number: u8) -> Option<Self> {
        let all = [Self::None, Self::Crc32c, Self::XxHash, Self::XxHash64, Self::Xxh3];
        all.get(usize::from(number)).copied()
    }

    /// `bytes` end in the block's compression type.
    pub(super) fn of(self, bytes: &[u8]) -> u32 {
        const LAST_BYTE_PRIME: u32 = 0x6b90_83d9;
        match self {
            Self::None => 0,
            Self::Crc32c => u32::from_le_bytes(masked(crc32c::crc32c(bytes))),
            Self::XxHash => XxHash32::oneshot(0, bytes),
            Self::XxHash64 => XxHash64::oneshot(0, bytes) as u32,
            Self::Xxh3 => bytes.split_last().map_or(0, |(last, rest)| {
                XxHash3_64::oneshot(rest) as u32 ^ u32::from(*last).wrapping_mul(LAST_BYTE_PRIME)
            }),
        }
    }
}

/// From format 6 on, a stored checksum also depends on the file and on the place in it.
#[derive(Clone, Copy)]
pub(super) struct Salt(pub u32);

impl Salt {
    pub const NONE: Self = Self(0);

    pub fn apply(self, checksum: u32, offset: u64) -> u32 {
        match self.0 {
            0 => checksum,
            salt => {
                checksum.wrapping_add(salt ^ (offset as u32).wrapping_add((offset >> 32) as u32))
            }
        }
    }
}
