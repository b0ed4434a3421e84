//! The last bytes of an SST file.

use super::checksum::{ChecksumType, Salt};
use crate::coding::{fixed32, put_varint, varint};

pub(super) const FOOTER_BYTES: usize = 53;
/// The compression type and the checksum.
pub(super) const BLOCK_TRAILER_BYTES: u64 = 5;
/// From here on the footer has a checksum and a salt, and the metaindex names the index.
pub(super) const SALTED_FORMAT: u32 = 6;

const MAGIC: u64 = 0x88e2_41b7_85f4_cff7;
const FORMAT_0_MAGIC: u64 = 0xdb47_7524_8b80_fb57;
const SALTED_MAGIC: [u8; 4] = [0x3e, 0, 0x7a, 0];
const CHECKSUM_AT: usize = 5;
const SALT_AT: usize = 9;
const METAINDEX_BYTES_AT: usize = 13;
const VERSION_AT: usize = 41;

/// Where a block lies, without its trailer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct BlockHandle {
    pub offset: u64,
    pub bytes: u64,
}

impl BlockHandle {
    pub fn decode(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self { offset: varint(bytes)?, bytes: varint(bytes)? })
    }

    pub fn encode_into(self, bytes: &mut Vec<u8>) {
        put_varint(bytes, self.offset);
        put_varint(bytes, self.bytes);
    }

    /// Where the next block begins.
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.bytes).saturating_add(BLOCK_TRAILER_BYTES)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Footer {
    pub format_version: u32,
    pub checksum_type: ChecksumType,
    pub salt: Salt,
    pub metaindex: BlockHandle,
    /// Only before the salted format.
    pub index: Option<BlockHandle>,
}

impl Footer {
    pub fn format_version(bytes: &[u8; FOOTER_BYTES]) -> Option<u32> {
        match u64::from_le_bytes(*bytes.last_chunk()?) {
            FORMAT_0_MAGIC => Some(0),
            MAGIC => fixed32(&bytes[VERSION_AT..]),
            _ => None,
        }
    }

    /// `offset` is the footer's own.
    pub fn decode(bytes: &[u8; FOOTER_BYTES], offset: u64) -> Option<Self> {
        let format_version = Self::format_version(bytes)?;
        let (checksum_type, mut handles) = match format_version {
            0 => (ChecksumType::Crc32c, &bytes[5..]),
            _ => (ChecksumType::numbered(bytes[0])?, &bytes[1..]),
        };
        if format_version < SALTED_FORMAT {
            let metaindex = BlockHandle::decode(&mut handles)?;
            let index = Some(BlockHandle::decode(&mut handles)?);
            return Some(Self {
                format_version,
                checksum_type,
                salt: Salt::NONE,
                metaindex,
                index,
            });
        }
        let length = u64::from(fixed32(&bytes[METAINDEX_BYTES_AT..])?);
        let metaindex = BlockHandle {
            offset: offset.checked_sub(BLOCK_TRAILER_BYTES + length)?,
            bytes: length,
        };
        let salt = Salt(fixed32(&bytes[SALT_AT..])?);
        let footer = Self { format_version, checksum_type, salt, metaindex, index: None };
        // This compares the checksum, and the bytes that must be zero.
        (footer.encode(offset) == bytes).then_some(footer)
    }

    pub fn encode(&self, offset: u64) -> Vec<u8> {
        let is_salted = self.format_version >= SALTED_FORMAT;
        let mut bytes = vec![self.checksum_type as u8];
        if is_salted {
            bytes.extend(SALTED_MAGIC);
            bytes.resize(SALT_AT, 0);
            bytes.extend(self.salt.0.to_le_bytes());
            bytes.extend((self.metaindex.bytes as u32).to_le_bytes());
        } else {
            self.metaindex.encode_into(&mut bytes);
            self.index.unwrap_or_default().encode_into(&mut bytes);
        }
        bytes.resize(VERSION_AT, 0);
        bytes.extend(self.format_version.to_le_bytes());
        bytes.extend(MAGIC.to_le_bytes());
        if is_salted {
            let checksum = self.salt.apply(self.checksum_type.of(&bytes), offset);
            bytes[CHECKSUM_AT..SALT_AT].copy_from_slice(&checksum.to_le_bytes());
        }
        bytes
    }
}
