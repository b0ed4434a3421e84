//! The model of an LSM tree, and the picker that chooses compaction steps on it.
//! Nothing here knows Fluss, does I/O, reads a clock or starts a thread.

pub mod envelope;
mod error;
pub mod lsm;
mod mode;
pub mod period;
pub mod picker;
pub mod sample;
mod text;
pub mod time;
pub mod units;
pub mod window;

pub use error::{Error, ErrorCode, Result};
pub use mode::Mode;
pub use text::{quoted, shown};
