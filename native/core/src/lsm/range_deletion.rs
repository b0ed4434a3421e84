//! What range deletions cover. A file counts each as one tombstone, however much it deletes.

use std::collections::BTreeMap;

use super::{Covered, File, Key, Lsm};
use crate::Result;

/// Deletes the older rows from `from` up to, but without, `to`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RangeDeletion {
    pub from: Key,
    pub to: Key,
    pub seqno: u64,
}

/// A deletion, as far as it lies in an older file.
struct Hit<'a> {
    by: u64,
    from: &'a Key,
    to: &'a Key,
    /// Where it starts and ends, from 0 to 1 along the file.
    part: (f64, f64),
}

/// RocksDB measures a range in whole data blocks.
const MEASURING_ERROR_BYTES: u64 = 64 << 10;

impl Lsm {
    /// `held_by` gives the range deletions in the file of a number. No snapshot may predate them.
    /// `bytes_between` gives what all files hold from one key up to another, or 0 if it cannot.
    pub fn mark_covered<'a>(
        &mut self,
        held_by: impl Fn(u64) -> &'a [RangeDeletion],
        bytes_between: impl Fn(&Key, &Key) -> Result<u64>,
    ) -> Result<()> {
        let mut whole = BTreeMap::new();
        let mut partly = BTreeMap::<(usize, usize), Vec<Hit>>::new();
        for holder in self.files() {
            for deletion in held_by(holder.number) {
                // A deletion that was cut counts only within its file.
                let from = (&deletion.from).max(&holder.range.first);
                let to = (&deletion.to).min(&holder.range.last);
                for place @ (level, index) in self.older_between(from, to, deletion.seqno) {
                    let File { range, bytes, .. } = &self.level(level)[index];
                    let by = holder.number;
                    if *from <= range.first && range.last < *to {
                        whole.insert(place, Covered { by, bytes: *bytes, proved_bytes: *bytes });
                    } else {
                        let part = (1.0 - range.share_from(from), 1.0 - range.share_from(to));
                        let from = from.max(&range.first);
                        let to = to.min(&range.last);
                        partly.entry(place).or_default().push(Hit { by, from, to, part });
                    }
                }
            }
        }
        partly.retain(|place, _| !whole.contains_key(place));
        let mut found = Vec::new();
        for ((level, index), hits) in &partly {
            let covered = self.partly_covered(&self.level(*level)[*index], hits, &bytes_between)?;
            found.extend(covered.map(|covered| ((*level, *index), covered)));
        }
        for ((level, index), covered) in found.into_iter().chain(whole) {
            self.levels[level][index].covered = Some(covered);
        }
        Ok(())
    }

    fn partly_covered(
        &self,
        file: &File,
        hits: &[Hit],
        bytes_between: impl Fn(&Key, &Key) -> Result<u64>,
    ) -> Result<Option<Covered>> {
        let share = |hit: &Hit| hit.part.1 - hit.part.0;
        let Some(widest) = hits.iter().max_by(|a, b| share(a).total_cmp(&share(b))) else {
            return Ok(None);
        };
        let mut proved_bytes = 0;
        if share(widest) > 0.25 && file.bytes > 4 * MEASURING_ERROR_BYTES {
            // The measure may include all of each other file there.
            let touched = self.older_between(widest.from, widest.to, u64::MAX).into_iter();
            let all: u64 = touched.map(|(level, index)| self.level(level)[index].bytes).sum();
            let error = all.saturating_sub(file.bytes) + MEASURING_ERROR_BYTES;
            proved_bytes =
                bytes_between(widest.from, widest.to)?.saturating_sub(error).min(file.bytes);
        }
        let guess = file.bytes as f64 * union_length(hits.iter().map(|hit| hit.part).collect());
        Ok(Some(Covered { by: widest.by, bytes: proved_bytes.max(guess as u64), proved_bytes }))
    }

    /// The level and the index of each file there whose rows are all older than `seqno`.
    fn older_between(&self, from: &Key, to: &Key, seqno: u64) -> Vec<(usize, usize)> {
        let in_level = |level| {
            let run = match level {
                0 => 0..self.level(0).len(),
                _ => self.overlapping(level, from, to),
            };
            run.map(move |index| (level, index))
        };
        let is_hit = |(level, index): &(usize, usize)| {
            let file = &self.level(*level)[*index];
            file.largest_seqno < seqno && file.range.touches(from, to)
        };
        (0..self.levels.len()).flat_map(in_level).filter(is_hit).collect()
    }
}

fn union_length(mut parts: Vec<(f64, f64)>) -> f64 {
    parts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut length = 0.0;
    let mut reached = 0.0f64;
    for (start, end) in parts {
        length += (end - start.max(reached)).max(0.0);
        reached = reached.max(end);
    }
    length
}
