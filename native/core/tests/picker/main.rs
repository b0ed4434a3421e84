//! The picker, on a simulated LSM.

#![cfg(test)]

mod bookmark;
mod cases;
mod deferred_drain;
mod estimates;
mod keys;
mod properties;
mod simulation;
mod sizer;
mod witnesses;
