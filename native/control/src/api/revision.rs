//! What a server understands. Each publishes its revision, so that no other writes or asks what it
//! cannot read.

use serde::{Deserialize, Serialize};

/// Goes up when Dredge learns something that a server must know to take part in it: a command, an
/// option, or a new value of a stored enum. Zero stands for a server that publishes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub u32);

impl Revision {
    pub const AUTOMATIC_OPERATIONS: Self = Self(1);
    /// Such a server also keeps unknown fields, and leaves newer records alone.
    pub const SNAPSHOT_REQUESTS: Self = Self(2);
    /// An older server's snapshot can make Fluss repeat auto-increment ids.
    pub const AUTO_INCREMENT: Self = Self(2);
    /// Such a server also shows its unused folders, and stores no keys.
    pub const ERASURE: Self = Self(3);
    /// Such a server also runs schedules, and shows when a bucket was last written.
    pub const SELECTORS: Self = Self(4);

    pub const CURRENT: Self = Self::SELECTORS;
}
