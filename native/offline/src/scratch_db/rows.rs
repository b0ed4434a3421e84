//! Digests of a column family's rows, read on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use dredge_core::{Error, Result};
use dredge_format::manifest::Family;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::ScratchDb;

pub(crate) use super::cursor::Cursor;
pub(crate) use super::scan::{Reading, ScanRange};

/// A sum of the rows' hashes, so that pieces can be added in any order. It finds accidents, and is
/// no proof against an attacker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub rows: u64,
    #[serde(with = "hex")]
    sum: [u8; 16],
}

impl Digest {
    pub fn add_row(&mut self, key: &[u8], value: &[u8]) {
        // Multiplying ties the value to its key, and an odd factor loses nothing of its hash.
        let key = xxh3_128(key);
        let hash = xxh3_128(value).wrapping_mul(key | 1).wrapping_add(key.rotate_left(64));
        self.add(Self { rows: 1, sum: hash.to_le_bytes() });
    }

    pub fn add(&mut self, other: Self) {
        let [own, theirs] = [self.sum, other.sum].map(u128::from_le_bytes);
        self.rows += other.rows;
        self.sum = own.wrapping_add(theirs).to_le_bytes();
    }
}

impl Reading<'_> {
    pub fn digest(
        self,
        scratch_db: &ScratchDb,
        family: &Family,
        range: &ScanRange,
    ) -> Result<Digest> {
        let pieces = range.pieces(family);
        let next = AtomicUsize::new(0);
        let work = || {
            let mut sum = Digest::default();
            while let Some(piece) = pieces.get(next.fetch_add(1, Ordering::Relaxed)) {
                let digest = self.digest_piece(scratch_db, family, piece);
                sum.add(digest.inspect_err(|_| next.store(pieces.len(), Ordering::Relaxed))?);
            }
            Ok(sum)
        };
        thread::scope(|scope| {
            let threads = (0..self.threads.clamp(1, pieces.len())).map(|_| scope.spawn(work));
            let mut sum = Digest::default();
            for thread in threads.collect_vec() {
                sum.add(joined(thread)?);
            }
            Ok(sum)
        })
    }

    pub fn digest_piece(
        self,
        scratch_db: &ScratchDb,
        family: &Family,
        piece: &ScanRange,
    ) -> Result<Digest> {
        let mut cursor = Cursor::new(self, scratch_db, family, piece)?;
        let mut digest = Digest::default();
        while let Some((key, value)) = cursor.row() {
            digest.add_row(key, cursor.wide_columns().as_deref().unwrap_or(value));
            cursor.advance()?;
        }
        Ok(digest)
    }
}

pub(crate) fn joined<T>(thread: thread::ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().unwrap_or_else(|panic| Err(Error::from_panic(panic.as_ref())))
}

#[cfg(test)]
mod tests {
    use super::{Digest, ScanRange};

    fn digest(rows: &[(&str, &str)]) -> Digest {
        let mut digest = Digest::default();
        rows.iter().for_each(|(key, value)| digest.add_row(key.as_bytes(), value.as_bytes()));
        digest
    }

    #[test]
    fn a_prefix_may_end_in_the_highest_byte() {
        assert_eq!(ScanRange::under(b"a\xff\xff").to, Some(b"b".to_vec()));
        assert_eq!(ScanRange::under(b"\xff").to, None);
    }

    #[test]
    fn a_digest_ties_each_value_to_its_key() {
        let rows = digest(&[("a", "1"), ("b", "2")]);
        assert_eq!(rows, digest(&[("b", "2"), ("a", "1")]));
        for other in [[("a", "2"), ("b", "1")], [("a1", ""), ("b", "2")], [("1", "a"), ("b", "2")]]
        {
            assert_ne!(rows, digest(&other));
        }
    }
}
