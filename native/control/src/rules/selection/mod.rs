//! Chooses buckets: by their table's name, by their partition's values, and by what they hold.

mod buckets;
mod partitions;
mod tables;

pub use buckets::{BucketJudge, Gain, Sighting};
pub use tables::{TableChoice, TableShape, check_names};
