//! What each server decides. The coordinator and the executor are state machines.
//!
//! A machine reads a `ZkState` and returns actions. That state may be stale, and a write's reply
//! may be lost. So every write is a compare-and-set, and the machine reads again to see if it
//! applied.

pub mod admission;
pub mod cleanup;
pub mod coordinator;
pub mod erasure;
pub mod executor;
mod forecast;
pub mod guards;
pub mod inspection;
pub mod leftovers;
pub mod metrics;
pub mod overview;
pub mod report;
pub mod schedule;
pub mod selection;
pub mod servers;
pub mod snapshot;
mod status;
