//! What a schedule knows of single buckets. It grows with them, and so lies in remote storage.

use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::api::BucketId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Backlog {
    /// The chosen buckets that have not succeeded, with their saved work.
    pub plan: Plan,
    /// Of those that were dispatched, or have failed.
    pub attempts: Vec<(BucketId, Attempts)>,
    /// Buckets that were chosen for their gain, each with a number that changes when it is written
    /// or more of its rows expire. Oldest first.
    pub compacted: Vec<(BucketId, i64)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempts {
    /// Its files may be compacted already, with no snapshot of them yet.
    pub was_dispatched: bool,
    /// The selectors have yet to judge it.
    #[serde(default)]
    pub is_unseen: bool,
    /// Since it last made progress.
    pub failures: u32,
    /// `None` if it gets no further try in this round.
    pub retry_time: Option<Millis>,
    /// The code of the failure for which it was set aside.
    pub set_aside_for: Option<String>,
}
