//! One version of a key.

use std::cmp::Ordering;

/// A sequence number and a type. Of two versions of a key, the one with the larger tag is newer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(u64);

impl Tag {
    pub const MAX_SEQNO: u64 = (1 << 56) - 1;

    pub const DELETE: u8 = 0;
    pub const PUT: u8 = 1;
    pub const SINGLE_DELETE: u8 = 7;
    pub const RANGE_DELETE: u8 = 0xf;
    pub const WIDE_PUT: u8 = 0x16;

    pub const fn new(seqno: u64, kind: u8) -> Self {
        Self(seqno << 8 | kind as u64)
    }

    pub(crate) fn from_bytes(bytes: [u8; 8]) -> Self {
        Self(u64::from_le_bytes(bytes))
    }

    pub(crate) fn to_bytes(self) -> [u8; 8] {
        self.0.to_le_bytes()
    }

    pub fn seqno(self) -> u64 {
        self.0 >> 8
    }

    pub fn kind(self) -> u8 {
        self.0 as u8
    }

    pub fn is_put(self) -> bool {
        matches!(self.kind(), Self::PUT | Self::WIDE_PUT)
    }

    pub fn is_delete(self) -> bool {
        matches!(self.kind(), Self::DELETE | Self::SINGLE_DELETE)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub key: &'a [u8],
    pub tag: Tag,
    pub value: &'a [u8],
}

impl Entry<'_> {
    /// By key, and the newest first.
    #[inline]
    pub fn order(&self, other: &Entry) -> Ordering {
        compare_keys(self.key, other.key).then(other.tag.cmp(&self.tag))
    }
}

/// As `Ord` does. Keys are short, and a call of `memcmp` would cost more than the comparison.
#[inline]
pub fn compare_keys(a: &[u8], b: &[u8]) -> Ordering {
    let common = common_prefix(a, b);
    a.get(common).cmp(&b.get(common))
}

#[inline]
pub(super) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut common = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
            0 => common += 8,
            difference => return common + difference.trailing_zeros() as usize / 8,
        }
    }
    common + a[common..].iter().zip(&b[common..]).take_while(|(a, b)| a == b).count()
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InternalKey {
    pub key: Vec<u8>,
    pub tag: Tag,
}

impl InternalKey {
    #[inline]
    pub fn set(&mut self, entry: &Entry) {
        self.key.clear();
        self.key.extend_from_slice(entry.key);
        self.tag = entry.tag;
    }

    #[inline]
    pub fn as_entry(&self) -> Entry<'_> {
        Entry { key: &self.key, tag: self.tag, value: &[] }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        [self.key.as_slice(), &self.tag.to_bytes()].concat()
    }
}

impl From<Entry<'_>> for InternalKey {
    fn from(entry: Entry) -> Self {
        Self { key: entry.key.to_vec(), tag: entry.tag }
    }
}
