//! The tags of a new file's optional fields.

pub const END: u64 = 1;
pub const OLDEST_LOG: u64 = 3;
pub const OLDEST_BLOB: u64 = 4;
pub const OLDEST_ANCESTOR: u64 = 5;
pub const CREATION_TIME: u64 = 6;
pub const UNIQUE_ID: u64 = 12;
pub const EPOCH: u64 = 13;
pub const TAIL_BYTES: u64 = 15;
pub const LAST_KNOWN: u64 = 17;
pub const PATH: u64 = 65;
