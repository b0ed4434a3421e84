//! Schedules start ordinary operations, and learn from their results what is left to do.
//!
//! The coordinator asks [`next_task`], gathers what that task needs, and stores the [`Change`]. A
//! schedule's record and its operation are written together, so no round can start twice.

mod backlog;
mod built_in;
mod calendar;
mod editing;
mod round;
mod settling;
mod status;
mod turn;

pub use built_in::{AutoSettings, BUILT_IN_NAME};
pub use editing::{Addition, add, check_name, find, removal};
pub use round::Round;
pub use settling::Ending;
pub use turn::{Change, Task, Turn, next_task};
