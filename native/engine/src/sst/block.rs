//! RocksDB's integers and key-value blocks. Every reader answers `None` to malformed bytes.

const MAX_KEY_BYTES: usize = 1 << 16;

pub(super) fn varint(bytes: &mut &[u8]) -> Option<u64> {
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

pub(super) fn fixed32(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}

/// Shows each key and value of an uncompressed block to `visit`.
pub(super) fn scan(block: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<()> {
    let (rest, restarts) = block.split_last_chunk::<4>()?;
    let restart_bytes = usize::try_from(u32::from_le_bytes(*restarts)).ok()?.checked_mul(4)?;
    let mut entries = rest.get(..rest.len().checked_sub(restart_bytes)?)?;
    let mut key = Vec::new();
    while !entries.is_empty() {
        let mut length = || usize::try_from(varint(&mut entries)?).ok();
        let (shared, own, value) = (length()?, length()?, length()?);
        if shared > key.len() || own > MAX_KEY_BYTES - shared {
            return None;
        }
        key.truncate(shared);
        key.extend_from_slice(entries.split_off(..own)?);
        visit(&key, entries.split_off(..value)?)?;
    }
    Some(())
}
