//! Which rows to read, and how.

use dredge_engine::RunControl;
use dredge_format::manifest::Family;
use itertools::Itertools;

/// The keys from `from` up to, but without, `to`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ScanRange {
    pub from: Vec<u8>,
    pub to: Option<Vec<u8>>,
}

impl ScanRange {
    /// The keys that start with `prefix`.
    pub fn under(prefix: &[u8]) -> Self {
        let last = prefix.iter().rposition(|byte| *byte < u8::MAX);
        let to = last.map(|last| [&prefix[..last], &[prefix[last] + 1]].concat());
        Self { from: prefix.to_vec(), to }
    }

    /// Cuts it where files start, into pieces of about a file each.
    pub fn pieces(&self, family: &Family) -> Vec<Self> {
        let largest = family.levels().into_iter().max_by_key(|(_, (_, bytes))| *bytes);
        let tables = family.tables.values();
        let tables = tables.filter(|table| largest.is_some_and(|(level, _)| level == table.level));
        self.cut_at(tables.map(|table| table.range.first.0.clone()))
    }

    pub fn cut_at(&self, keys: impl Iterator<Item = Vec<u8>>) -> Vec<Self> {
        let inside = |key: &Vec<u8>| *key > self.from && self.to.as_ref().is_none_or(|to| key < to);
        let cuts: Vec<_> = keys.filter(inside).sorted().dedup().collect();
        let ends = cuts.iter().cloned().map(Some).chain([self.to.clone()]);
        let starts = [&self.from].into_iter().chain(&cuts).cloned();
        starts.zip(ends).map(|(from, to)| Self { from, to }).collect()
    }
}

/// Reads rows until it is stopped, which gives [`crate::errors::stopped`].
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub threads: usize,
    pub control: &'a RunControl,
    pub refuses_wide_columns: bool,
}
