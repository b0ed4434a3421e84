//! Dredge's own compactor. It merges SST files, and copies the data blocks that stay the same.

mod choice;
mod codecs;
mod compactor;
mod deletions;
mod ffi;
mod input;
mod merge;
mod options;
mod output_file;
mod outputs;
mod parts;
mod retention;
mod sorted_run;

pub(crate) use choice::EngineChoice;
pub use choice::{Engine, EngineReport, WantedEngine};
pub(crate) use compactor::NativeCompactor;
