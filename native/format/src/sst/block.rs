//! RocksDB's key-value blocks. Malformed bytes give `None`.

use crate::coding::varint;

const MAX_KEY_BYTES: usize = 1 << 16;

/// Shows each key and value of an uncompressed block to `visit`.
pub(super) fn scan(block: &[u8], mut visit: impl FnMut(&[u8], &[u8]) -> Option<()>) -> Option<()> {
    let (rest, restarts) = block.split_last_chunk::<4>()?;
    let restart_bytes = usize::try_from(u32::from_le_bytes(*restarts)).ok()?.checked_mul(4)?;
    let mut entries = rest.get(..rest.len().checked_sub(restart_bytes)?)?;
    let mut key = Vec::new();
    while !entries.is_empty() {
        let mut length = || usize::try_from(varint(&mut entries)?).ok();
        let shared = length()?;
        let own = length()?;
        let value = length()?;
        if shared > key.len() || own > MAX_KEY_BYTES - shared {
            return None;
        }
        key.truncate(shared);
        key.extend_from_slice(entries.split_off(..own)?);
        visit(&key, entries.split_off(..value)?)?;
    }
    Some(())
}
