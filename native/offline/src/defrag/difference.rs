//! Streams the puts and deletes that turn one column family into another.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use dredge_core::Result;
use dredge_format::manifest::{Family, FileMetadata};
use itertools::Itertools;

use crate::errors::stopped;
use crate::scratch_db::ScratchDb;
use crate::scratch_db::rows::{Cursor, Digest, Reading, ScanRange, joined};

/// Each thread holds at most their product.
const BATCH_BYTES: usize = 128 << 10;
const BATCHES_AHEAD: usize = 32;

/// Keys with their new values; none for a delete.
type Batch = Vec<(Vec<u8>, Option<Vec<u8>>)>;

pub(super) struct Piece {
    range: ScanRange,
    may_differ: bool,
}

/// Cuts `range` into pieces. Where `old` and `new` have the same files, they have the same rows.
/// A file's range covers its range deletions too, and moving it to another level changes no row.
pub(super) fn pieces(range: &ScanRange, old: Option<&Family>, new: &Family) -> Vec<Piece> {
    let Some(old) = old else {
        let pieces = range.pieces(new).into_iter();
        return pieces.map(|range| Piece { range, may_differ: true }).collect();
    };
    let lacks = |family: &Family, table: &FileMetadata| {
        let facts =
            |t: &FileMetadata| (t.bytes, t.range.clone(), t.smallest_seqno, t.largest_seqno);
        family.tables.get(&table.number).map(facts) != Some(facts(table))
    };
    let gone = old.tables.values().filter(|table| lacks(new, table));
    let come = new.tables.values().filter(|table| lacks(old, table));
    let spans = gone.chain(come).map(|t| (t.range.first.0.clone(), t.range.last.successor().0));
    let merged = spans.sorted().coalesce(|a, b| match b.0 <= a.1 {
        true => Ok((a.0, a.1.max(b.1))),
        false => Err((a, b)),
    });
    let edges: Vec<Vec<u8>> = merged.flat_map(|(from, to)| [from, to]).collect();
    let starts = range.pieces(new).into_iter().map(|piece| piece.from);
    let piece = |range: ScanRange| Piece {
        may_differ: edges.partition_point(|edge| *edge <= range.from) % 2 == 1,
        range,
    };
    range.cut_at(starts.chain(edges.iter().cloned())).into_iter().map(piece).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub old: &'a ScratchDb,
    pub new: &'a ScratchDb,
    /// Both have one of this name.
    pub family: &'a Family,
    pub reading: Reading<'a>,
}

/// Of the new rows.
#[derive(Default)]
pub(super) struct Compared {
    pub digest: Digest,
    pub rows_skipped: u64,
}

impl Comparison<'_> {
    /// Shows each change to `take`, in key order, and gives up with `None` if that returns false.
    pub fn run(
        self,
        pieces: &[Piece],
        mut take: impl FnMut(&[u8], Option<&[u8]>) -> Result<bool>,
    ) -> Result<Option<Compared>> {
        thread::scope(|scope| {
            let mut started = pieces.iter().map(|piece| {
                let (sender, changes) = sync_channel(BATCHES_AHEAD);
                (piece, changes, scope.spawn(move || self.compare(piece, &sender)))
            });
            let mut running: VecDeque<_> = started.by_ref().take(self.reading.threads).collect();
            let mut compared = Compared::default();
            while let Some((piece, changes, thread)) = running.pop_front() {
                for (key, value) in changes.iter().flatten() {
                    if !take(&key, value.as_deref())? {
                        return Ok(None);
                    }
                }
                let digest = joined(thread)?;
                running.extend(started.next());
                compared.digest.add(digest);
                compared.rows_skipped += if piece.may_differ { 0 } else { digest.rows };
            }
            Ok(Some(compared))
        })
    }

    /// The new rows are read even where they cannot differ, for the check of the result.
    fn compare(self, piece: &Piece, changes: &SyncSender<Batch>) -> Result<Digest> {
        if !piece.may_differ {
            return self.reading.digest_piece(self.new, self.family, &piece.range);
        }
        let mut old = Cursor::new(self.reading, self.old, self.family, &piece.range)?;
        let mut new = Cursor::new(self.reading, self.new, self.family, &piece.range)?;
        let mut digest = Digest::default();
        let mut batch = Batch::new();
        let mut batch_bytes = 0;
        // The receiver goes when the difference has turned out too large.
        let send = |batch| changes.send(batch).map_err(|_| stopped());
        while let Some(order) = next_change(&old, &new, &mut digest, &mut |key, value| {
            batch_bytes += size_of::<Batch>() * 2 + key.len() + value.map_or(0, <[u8]>::len);
            batch.push((key.to_vec(), value.map(<[u8]>::to_vec)));
        }) {
            if order.is_le() {
                old.advance()?;
            }
            if order.is_ge() {
                new.advance()?;
            }
            if batch_bytes >= BATCH_BYTES {
                send(std::mem::take(&mut batch))?;
                batch_bytes = 0;
            }
        }
        send(batch).map(|()| digest)
    }
}

/// Deals with the first key of the two cursors, and says how the old one's compares to the new
/// one's.
fn next_change(
    old: &Cursor,
    new: &Cursor,
    digest: &mut Digest,
    change: &mut impl FnMut(&[u8], Option<&[u8]>),
) -> Option<Ordering> {
    let old = old.row();
    let new = new.row();
    let order = match (old, new) {
        (None, None) => return None,
        (Some((old, _)), Some((new, _))) => old.cmp(new),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
    };
    if order.is_lt() {
        change(old?.0, None);
        return Some(order);
    }
    let (key, value) = new?;
    digest.add_row(key, value);
    if order.is_gt() || old?.1 != value {
        change(key, Some(value));
    }
    Some(order)
}
