//! RocksDB's key-value blocks. Malformed bytes give `None`.

use crate::coding::length;

const MAX_KEY_BYTES: usize = 1 << 16;

/// A block is its entries, the offsets of those that share no bytes of their key, and a footer.
pub(super) struct BlockParts<'a> {
    pub entries: &'a [u8],
    pub restarts: usize,
    /// The footer has no flag.
    pub is_plain: bool,
}

impl<'a> BlockParts<'a> {
    pub fn of(block: &'a [u8]) -> Option<Self> {
        const HAS_HASH_TABLE: u32 = 1 << 31;
        const HAS_UNIFORM_KEYS: u32 = 1 << 29;
        let (mut rest, footer) = block.split_last_chunk()?;
        let footer = u32::from_le_bytes(*footer);
        if footer & HAS_HASH_TABLE != 0 {
            let (before, buckets) = rest.split_last_chunk()?;
            rest = &before[..before.len().checked_sub(u16::from_le_bytes(*buckets).into())?];
        }
        // Any other flag makes this too large for the block.
        let restarts = (footer & !(HAS_HASH_TABLE | HAS_UNIFORM_KEYS)) as usize;
        let entries = &rest[..rest.len().checked_sub(restarts.checked_mul(4)?)?];
        Some(Self { entries, restarts, is_plain: restarts == footer as usize })
    }
}

/// Shows each key and value of an uncompressed block to `visit`.
pub(super) fn scan(block: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<()> {
    let mut entries = BlockParts::of(block)?.entries;
    let mut key = Vec::new();
    while !entries.is_empty() {
        let shared = length(&mut entries)?;
        let own = length(&mut entries)?;
        let value = length(&mut entries)?;
        if shared > key.len() || own > MAX_KEY_BYTES - shared {
            return None;
        }
        key.truncate(shared);
        key.extend_from_slice(entries.split_off(..own)?);
        visit(&key, entries.split_off(..value)?)?;
    }
    Some(())
}
