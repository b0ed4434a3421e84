//! What `defrag` reports. Field names are public, in `--json`.

use serde::Serialize;

use crate::EngineReport;

#[derive(Debug, Serialize)]
pub struct DefragSummary {
    /// True if the run was stopped before it reached the limit or the end.
    pub stopped: bool,
    /// Those that have an output now.
    pub checkpoints: Vec<Defragmented>,
    pub remaining: usize,
    /// Of all their files, each counted once however many links it has.
    pub bytes_before: u64,
    pub bytes_after: u64,
}

#[derive(Debug, Serialize)]
pub struct Defragmented {
    pub name: String,
    pub rows: u64,
    #[serde(flatten)]
    pub work: DefragWork,
}

#[derive(Debug, Serialize)]
#[serde(tag = "work", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DefragWork {
    /// An earlier run wrote it.
    None,
    Base {
        because: BaseReason,
        bytes: u64,
        /// RocksDB, if it wrote any column family.
        #[serde(flatten)]
        engine: EngineReport,
    },
    Difference {
        puts: u64,
        deletes: u64,
        bytes: u64,
        /// Rows that were not compared, since both checkpoints have them in the same files.
        rows_skipped: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BaseReason {
    First,
    LargeDifference,
    ManyDifferences,
    OptionsChanged,
    /// Its predecessor's output has writes in a WAL.
    PredecessorChanged,
    /// A difference is made of rows, and only the owner can merge operands into rows.
    MergeOperands,
}
