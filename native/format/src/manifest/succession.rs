//! Writes a MANIFEST that takes over another database's files.

use std::io::{self, Read, Seek};

use super::edit::{
    COMPARATOR, DATABASE_ID, FAMILY, FAMILY_ADD, FAMILY_DROP, LAST_SEQUENCE, LOG_NUMBER,
    MAX_FAMILY, NEXT_FILE,
};
use super::record::Record;
use super::{Follower, Manifest};
use crate::log;

impl Manifest {
    /// The bytes of a MANIFEST with this one's column families, under the same ids, which some
    /// owners store. Each has the files that the `old` MANIFEST gives it, or none.
    pub fn continuing(
        &self,
        old: Option<impl Read + Seek>,
        last_sequence: u64,
    ) -> io::Result<Vec<u8>> {
        let mut records = Vec::new();
        let mut before = Self::empty();
        if let Some(old) = old {
            let mut follower = Follower::new(old);
            while let Some(change) = follower.advance()? {
                records.extend(change);
            }
            before = follower.manifest;
        }
        for id in before.families.keys().filter(|id| !self.families.contains_key(id)) {
            records.push(Record::default().number(FAMILY, *id).tag(FAMILY_DROP).0);
        }
        for family in self.families.values() {
            let mut record = Record::default().number(FAMILY, family.id);
            if !before.families.contains_key(&family.id) {
                record = record.text(FAMILY_ADD, &family.name);
            }
            if !family.comparator.is_empty() {
                record = record.text(COMPARATOR, &family.comparator);
            }
            records.push(record.0);
        }
        let next_file = before.next_file.max(self.next_file);
        let mut counters = Record::default()
            .number(LOG_NUMBER, next_file)
            .number(NEXT_FILE, next_file.saturating_add(1))
            .number(LAST_SEQUENCE, before.last_sequence.max(last_sequence))
            .number(MAX_FAMILY, before.max_family.max(self.max_family));
        if let Some(id) = &self.database_id {
            counters = counters.text(DATABASE_ID, id);
        }
        records.push(counters.0);
        Ok(log::encode(0, &records))
    }
}
