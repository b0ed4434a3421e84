//! What was found of one bucket when a report was asked for.

use std::collections::{BTreeMap, BTreeSet};

use dredge_core::Result;
use dredge_core::time::Millis;

use crate::api::{LocalCopies, Remains, ServerId};

/// Look at the servers first. A segment moves from there to remote storage, and could otherwise
/// be missed in both places.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// Every TabletServer that the cluster is known to have had, replica or not.
    pub servers: BTreeMap<ServerId, std::result::Result<LocalCopies, Unseen>>,
    pub is_dropped: bool,
    /// `None` if it was not looked at.
    pub state: Option<Result<RemoteState>>,
    pub segments: Option<Result<Vec<RemoteSegment>>>,
}

/// Why a server's disks were not seen.
#[derive(Clone, Debug, PartialEq)]
pub enum Unseen {
    Down,
    WithoutDredge,
    TooOld,
    Failed(String),
}

#[derive(Clone, Debug, Default)]
pub struct RemoteState {
    /// The ids of the committed snapshots, leased ones too.
    pub snapshots: BTreeSet<i64>,
    pub remains: Remains,
}

/// A segment of the changelog that lies in remote storage.
#[derive(Clone, Debug)]
pub struct RemoteSegment {
    pub folder: String,
    pub start_offset: i64,
    pub bytes: u64,
    /// `None` if Fluss's manifest does not name it.
    pub last_write: Option<Millis>,
}
