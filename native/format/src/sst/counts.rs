//! What a block or a file holds.

use super::entry::{Entry, Tag};

/// A range deletion counts as an entry, and as a deletion.
#[derive(Clone, Copy)]
pub struct Counts {
    pub entries: u64,
    pub deletions: u64,
    pub key_bytes: u64,
    pub value_bytes: u64,
    pub smallest_seqno: u64,
    pub largest_seqno: u64,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            entries: 0,
            deletions: 0,
            key_bytes: 0,
            value_bytes: 0,
            smallest_seqno: Tag::MAX_SEQNO,
            largest_seqno: 0,
        }
    }
}

impl Counts {
    #[inline]
    pub(super) fn of(entry: &Entry) -> Self {
        Self {
            entries: 1,
            deletions: u64::from(!entry.tag.is_put()),
            key_bytes: (entry.key.len() + size_of::<Tag>()) as u64,
            value_bytes: entry.value.len() as u64,
            smallest_seqno: entry.tag.seqno(),
            largest_seqno: entry.tag.seqno(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, other: Self) {
        self.entries += other.entries;
        self.deletions += other.deletions;
        self.key_bytes += other.key_bytes;
        self.value_bytes += other.value_bytes;
        self.smallest_seqno = self.smallest_seqno.min(other.smallest_seqno);
        self.largest_seqno = self.largest_seqno.max(other.largest_seqno);
    }
}
