//! What a run's earlier steps mean for its later ones.

use std::collections::{BTreeMap, BTreeSet};

/// A resumed run starts without it, and so repeats a little work.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// Outputs that another step would not improve, even if they look dirty or stale.
    pub finished: BTreeSet<u64>,
    /// Outputs of a split that did not divide anything.
    pub indivisible: BTreeSet<u64>,
    /// Splits in each level since data last moved down.
    pub splits: BTreeMap<usize, u32>,
}
