//! The cluster's contract, records and rules. Nothing here does I/O, reads a clock or starts a
//! thread.

pub mod api;
pub mod records;
pub mod rules;
pub mod settings;
mod unknown;
