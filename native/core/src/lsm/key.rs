//! User keys, in bytewise order.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How many bytes of a key say where it lies in a range.
const PLACES: usize = 6;

/// Hexadecimal in JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] pub Vec<u8>);

/// The keys from `first` to `last`, both included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyRange {
    pub first: Key,
    pub last: Key,
}

impl Key {
    /// The smallest key above this one.
    pub fn successor(&self) -> Self {
        Self([self.0.as_slice(), &[0]].concat())
    }

    /// The bytes from `offset` on as a number that is written with these `digits`.
    fn number_at(&self, offset: usize, digits: &RangeInclusive<u8>) -> f64 {
        let zero = *digits.start();
        let highest = *digits.end();
        let bytes = self.0.iter().skip(offset).chain(std::iter::repeat(&0)).take(PLACES);
        let base = f64::from(highest - zero) + 1.0;
        bytes.fold(0.0, |number, byte| {
            number * base + f64::from(*byte.clamp(&zero, &highest) - zero)
        })
    }
}

impl KeyRange {
    pub fn touches(&self, first: &Key, last: &Key) -> bool {
        self.first <= *last && *first <= self.last
    }

    /// A guess at the share of this range's keys that lie at or after `key`.
    pub fn share_from(&self, key: &Key) -> f64 {
        if *key <= self.first {
            return 1.0;
        }
        if *key > self.last {
            return 0.0;
        }
        let common = self.first.0.iter().zip(&self.last.0).take_while(|(a, b)| a == b).count();
        let is_decimal = |key: &Key| key.0.iter().skip(common).take(PLACES).all(u8::is_ascii_digit);
        let digits = if is_decimal(&self.first) && is_decimal(&self.last) {
            b'0'..=b'9'
        } else {
            0..=u8::MAX
        };
        let [first, key, last] =
            [&self.first, key, &self.last].map(|key| key.number_at(common, &digits));
        ((last - key) / (last - first).max(1.0)).clamp(0.0, 1.0)
    }
}
