//! The range deletions of a step, flattened. No snapshot exists, so only the newest one counts.

use std::collections::BinaryHeap;

use dredge_core::lsm::{Key, RangeDeletion};
use itertools::Itertools;

/// Gives pieces that are in order and do not overlap.
pub(super) fn flatten(mut deletions: Vec<RangeDeletion>) -> Vec<RangeDeletion> {
    deletions.sort_by(|a, b| a.from.cmp(&b.from));
    let edges = deletions.iter().flat_map(|deletion| [&deletion.from, &deletion.to]);
    let mut waiting = deletions.iter().peekable();
    let mut begun = BinaryHeap::new();
    let mut pieces: Vec<RangeDeletion> = Vec::new();
    for (from, to) in edges.sorted().dedup().tuple_windows() {
        let beginning = waiting.peeking_take_while(|deletion| deletion.from <= *from);
        begun.extend(beginning.map(|deletion| (deletion.seqno, &deletion.to)));
        while begun.peek().is_some_and(|(_, end)| *end <= from) {
            begun.pop();
        }
        let Some(&(seqno, _)) = begun.peek() else { continue };
        match pieces.last_mut() {
            Some(last) if last.seqno == seqno && last.to == *from => last.to = to.clone(),
            _ => pieces.push(RangeDeletion { from: from.clone(), to: to.clone(), seqno }),
        }
    }
    pieces
}

/// What is left of `deletion` from one key up to another.
pub(super) fn clip(deletion: &RangeDeletion, from: &Key, to: &Key) -> Option<RangeDeletion> {
    let from = from.max(&deletion.from).clone();
    let to = to.min(&deletion.to).clone();
    (from < to).then_some(RangeDeletion { from, to, seqno: deletion.seqno })
}

/// Goes along flattened deletions. Keys must be given in order.
pub(super) struct DeletionCursor<'a>(pub &'a [RangeDeletion]);

impl<'a> DeletionCursor<'a> {
    /// The deletions that cover any key from `first` to `last`.
    #[inline]
    pub fn touching(&mut self, first: &[u8], last: &[u8]) -> &'a [RangeDeletion] {
        while self.0.first().is_some_and(|deletion| *deletion.to.0 <= *first) {
            self.0 = &self.0[1..];
        }
        &self.0[..self.0.iter().take_while(|deletion| *deletion.from.0 <= *last).count()]
    }

    /// Their parts from one key up to another.
    pub fn between(&mut self, from: &Key, to: &Key) -> Vec<RangeDeletion> {
        let touching = self.touching(&from.0, &to.0).iter();
        touching.filter_map(|deletion| clip(deletion, from, to)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_gets_the_newest_deletion_that_covers_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let draw = |_| {
                let [from, to] = [0; 2].map(|_| Key(vec![random.u8(..12)]));
                RangeDeletion { from, to, seqno: random.u64(1..5) }
            };
            let deletions: Vec<_> = (0..6).map(draw).collect();
            let pieces = flatten(deletions.clone());
            let mut cursor = DeletionCursor(&pieces);
            for key in (0..12).map(|byte| Key(vec![byte])) {
                let covering = deletions.iter().filter(|d| d.from <= key && key < d.to);
                let found = cursor.touching(&key.0, &key.0).iter().map(|piece| piece.seqno);
                assert!(found.eq(covering.map(|deletion| deletion.seqno).max()), "{deletions:?}");
            }
        }
    }
}
