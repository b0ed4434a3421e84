//! Lays the files' first and last keys on a line, whatever their bytes look like.

use std::collections::{BTreeMap, BTreeSet};

use crate::lsm::{Key, KeyRange, Lsm};

/// Leaves room between two real keys for the edges of new files.
const PLACES_PER_FILE: f64 = (1 << 24) as f64;

/// The fullest level is the ruler: each of its files gets a length by its size, and other keys
/// divide that length by their value.
pub(super) fn places(lsm: &Lsm) -> BTreeMap<&Key, u64> {
    let keys: BTreeSet<&Key> =
        lsm.files().flat_map(|file| [&file.range.first, &file.range.last]).collect();
    let keys: Vec<&Key> = keys.into_iter().collect();
    let bytes_in = |level: &usize| lsm.bytes_of(*level, &(0..lsm.level(*level).len()));
    let level = (1..=lsm.deepest_level()).max_by_key(bytes_in);
    let ruler = level.map_or(&[][..], |level| lsm.level(level));
    let average =
        level.map_or(0, |level| bytes_in(&level)).max(1) as f64 / ruler.len().max(1) as f64;

    // From each key to the next.
    let mut lengths = vec![PLACES_PER_FILE / 2.0; keys.len()];
    if let (true, Some(first), Some(last)) = (ruler.is_empty(), keys.first(), keys.last()) {
        // Files in L0 that span nearly the same keys must also overlap nearly wholly.
        let all = KeyRange { first: (*first).clone(), last: (*last).clone() };
        for (length, pair) in lengths.iter_mut().zip(keys.windows(2)) {
            let share = (all.share_from(pair[0]) - all.share_from(pair[1])).max(0.0);
            *length = PLACES_PER_FILE * (share * lsm.file_count() as f64 + 1.0 / 256.0);
        }
    }
    let mut last_end = None;
    for file in ruler {
        let [start, end] =
            [&file.range.first, &file.range.last].map(|key| keys.partition_point(|k| *k < key));
        let length = PLACES_PER_FILE * file.bytes as f64 / average;
        for index in start..end {
            let share = file.range.share_from(keys[index]) - file.range.share_from(keys[index + 1]);
            lengths[index] = length * share.max(0.0);
        }
        // Nothing lies between two neighbours.
        if let Some(gap) = last_end.replace(end).filter(|gap| gap + 1 == start) {
            lengths[gap] = 0.0;
        }
    }
    let places = lengths
        .into_iter()
        .scan(0, |place, length| Some(std::mem::replace(place, *place + length as u64 + 1)));
    keys.into_iter().zip(places).collect()
}
