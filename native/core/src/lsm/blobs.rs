//! A column family's blob files, which hold its large values.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlobFiles {
    pub bytes: u64,
    /// The values that compactions have found dead. RocksDB 6.20 does not count them.
    pub garbage_bytes: Option<u64>,
}

impl BlobFiles {
    pub fn live_bytes(self) -> u64 {
        self.bytes.saturating_sub(self.garbage_bytes.unwrap_or(0))
    }

    /// Neighbouring steps move some values twice, so a little garbage is left by every run.
    pub fn may_hold_much_garbage(self) -> bool {
        self.bytes > 0 && self.garbage_bytes.is_none_or(|garbage| garbage > self.bytes / 20)
    }
}
