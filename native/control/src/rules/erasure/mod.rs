//! Which copies of a bucket an erasure may remove, and what the rest prove.

mod changelog;
mod evidence;
mod verdict;

use std::collections::BTreeSet;

pub use evidence::{Evidence, RemoteSegment, RemoteState, Unseen};

/// Why Fluss could still use a former leader's folder: a clause that can follow "because".
/// `checkpoints` has the snapshot ids of those that lie in the folder.
pub fn reason_to_keep(
    latest_snapshot: Option<i64>,
    checkpoints: &BTreeSet<i64>,
) -> Option<&'static str> {
    match latest_snapshot {
        None => Some("the bucket has no snapshot, so Fluss would open this folder again"),
        Some(latest) if checkpoints.contains(&latest) => {
            Some("it holds the latest snapshot, which some versions of Fluss restore from")
        }
        Some(_) => None,
    }
}
