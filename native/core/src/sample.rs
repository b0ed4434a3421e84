//! Chooses where to read, so that a few rows stand for a whole column family.
//!
//! Keys often follow time, and are seldom spread evenly over the byte values. So the places are
//! chosen by the bytes that lie before them, which RocksDB can tell from its indexes.

use crate::Result;
use crate::lsm::Key;

/// A share is then known to within 3 points, or better.
const SHARES: usize = 256;
/// A few data blocks. RocksDB cannot tell where a key lies within one.
const MIN_RANGE_BYTES: u64 = 16 << 10;
const MAX_KEY_BYTES: usize = 64;
/// More than any data block, so only keys with a long common start leave a range this large.
const MAX_RANGE_BYTES: u64 = 8 << 20;

/// Where to start reading, and for how many equal shares of the data those rows stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampleRange {
    pub start: Key,
    /// The rows up to here must all be read: the first ones alone would follow the keys' pattern.
    pub range_end: Key,
    /// The next place's start. Rows from there on would count twice.
    pub end: Option<Key>,
    pub shares: usize,
}

/// The keys that begin with the first `bits` bits of `start`.
struct KeyPrefix {
    start: Key,
    end: Key,
    bits: usize,
    bytes: u64,
    bytes_before: u64,
    /// The offsets in the data that fall into this range.
    offsets: Vec<u64>,
}

/// `bytes_before` gives, for each key, about how many bytes lie before it.
/// `None` if the keys cannot be told apart by their first 64 bytes.
pub fn places(
    mut bytes_before: impl FnMut(&[Key]) -> Result<Vec<u64>>,
) -> Result<Option<Vec<SampleRange>>> {
    let end = Key(vec![u8::MAX; MAX_KEY_BYTES]);
    let bytes = bytes_before(std::slice::from_ref(&end))?.pop().unwrap_or(0);
    let start = Key::default();
    let offsets = spread(bytes);
    let all = KeyPrefix { start, end, bits: 0, bytes, bytes_before: 0, offsets };
    let mut ranges = vec![all];
    let mut done = Vec::new();
    loop {
        done.extend(ranges.extract_if(.., |range| !range.can_be_halved()));
        if ranges.is_empty() {
            break;
        }
        let middles: Vec<Key> = ranges.iter().map(KeyPrefix::middle).collect();
        let halves = ranges.iter().zip(bytes_before(&middles)?).flat_map(|(r, at)| r.halves(at));
        ranges = halves.filter(|half| !half.offsets.is_empty()).collect();
    }
    if done.iter().any(|range| range.bytes > MAX_RANGE_BYTES) {
        return Ok(None);
    }
    done.sort_by(|a, b| a.start.cmp(&b.start));
    let place = |(index, range): (usize, &KeyPrefix)| SampleRange {
        start: range.start.clone(),
        range_end: range.end.clone(),
        end: done.get(index + 1).map(|next| next.start.clone()),
        shares: range.offsets.len(),
    };
    Ok(Some(done.iter().enumerate().map(place).collect()))
}

/// One offset in each share. The same spot in each would fall in step with a pattern in the keys.
fn spread(bytes: u64) -> Vec<u64> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    let share_bytes = bytes as f64 / SHARES as f64;
    let offset = |share: f64| ((share + (share * GOLDEN_RATIO).fract()) * share_bytes) as u64;
    (0..SHARES).map(|share| offset(share as f64)).collect()
}

impl KeyPrefix {
    fn can_be_halved(&self) -> bool {
        self.bytes > MIN_RANGE_BYTES && self.bits < 8 * MAX_KEY_BYTES
    }

    fn middle(&self) -> Key {
        let mut key = self.start.0.clone();
        key.resize(self.bits / 8 + 1, 0);
        key[self.bits / 8] |= 0x80 >> (self.bits % 8);
        Key(key)
    }

    fn halves(&self, bytes_before_middle: u64) -> [Self; 2] {
        // The figures are rough, and the database changes meanwhile.
        let lower_bytes = bytes_before_middle.saturating_sub(self.bytes_before).min(self.bytes);
        let border = self.bytes_before + lower_bytes;
        let (lower, upper) = self.offsets.iter().partition(|offset| **offset < border);
        let bits = self.bits + 1;
        [
            Self {
                start: self.start.clone(),
                end: self.middle(),
                bits,
                bytes: lower_bytes,
                offsets: lower,
                ..*self
            },
            Self {
                start: self.middle(),
                end: self.end.clone(),
                bits,
                bytes: self.bytes - lower_bytes,
                bytes_before: border,
                offsets: upper,
            },
        ]
    }
}
