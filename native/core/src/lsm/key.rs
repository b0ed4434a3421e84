//! User keys, in bytewise order.

use serde::{Deserialize, Serialize};

/// Hexadecimal in JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(#[serde(with = "hex")] pub Vec<u8>);

/// The keys from `first` to `last`, both included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub first: Key,
    pub last: Key,
}

impl Key {
    /// The smallest key above this one.
    pub fn successor(&self) -> Self {
        Self([self.0.as_slice(), &[0]].concat())
    }

    fn number_at(&self, offset: usize) -> f64 {
        let digits = self.0.iter().skip(offset).chain(std::iter::repeat(&0)).take(6);
        digits.fold(0.0, |number, digit| number * 256.0 + f64::from(*digit))
    }
}

impl Span {
    pub fn touches(&self, first: &Key, last: &Key) -> bool {
        self.first <= *last && *first <= self.last
    }

    /// A guess at the share of this span's keys that lie at or after `key`.
    pub fn share_from(&self, key: &Key) -> f64 {
        if *key <= self.first {
            return 1.0;
        }
        if *key > self.last {
            return 0.0;
        }
        let common = self.first.0.iter().zip(&self.last.0).take_while(|(a, b)| a == b).count();
        let [first, key, last] = [&self.first, key, &self.last].map(|key| key.number_at(common));
        (last - key) / (last - first).max(1.0)
    }
}
