//! Writes one record of a MANIFEST.

use crate::coding::put_varint;

#[derive(Default)]
pub(super) struct Record(pub Vec<u8>);

impl Record {
    /// Tags, numbers and lengths are all varints.
    pub fn tag(mut self, value: u64) -> Self {
        put_varint(&mut self.0, value);
        self
    }

    pub fn number(self, tag: u64, value: u64) -> Self {
        self.tag(tag).tag(value)
    }

    pub fn bytes(self, bytes: &[u8]) -> Self {
        let mut record = self.tag(bytes.len() as u64);
        record.0.extend(bytes);
        record
    }

    pub fn text(self, tag: u64, bytes: &[u8]) -> Self {
        self.tag(tag).bytes(bytes)
    }
}
