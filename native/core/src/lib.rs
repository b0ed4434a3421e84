//! Dredge's model and rules. Nothing here does I/O, reads a clock or starts a thread.

pub mod auto;
mod error;
pub mod guards;
pub mod lsm;
mod mode;
pub mod picker;
pub mod protocol;
pub mod request;
pub mod sample;
pub mod settings;
mod text;
pub mod time;
pub mod units;

pub use error::{Error, ErrorCode, Result};
pub use mode::Mode;
pub use text::quoted;
