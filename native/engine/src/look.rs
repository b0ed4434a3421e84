//! Looking at a database without a run.

use dredge_core::Result;
use dredge_core::lsm::Lsm;

use crate::Bucket;
use crate::inventory::Inventory;

/// The live files as the planner sees them. It changes nothing, and flushes nothing.
pub fn look(bucket: &dyn Bucket) -> Result<Lsm> {
    let mut inventory = Inventory::open(bucket)?;
    inventory.measure_blobs()?;
    inventory.list()
}

/// As [`look`], with a guess at the file that a flush would add.
pub fn look_ahead_of_flush(bucket: &dyn Bucket) -> Result<Lsm> {
    let lsm = look(bucket)?;
    let sum = |names: &[&str]| -> Result<u64> {
        Ok(bucket.properties(names)?.into_iter().flatten().sum())
    };
    lsm.with_unflushed(
        sum(&["rocksdb.num-entries-active-mem-table", "rocksdb.num-entries-imm-mem-tables"])?,
        sum(&["rocksdb.num-deletes-active-mem-table", "rocksdb.num-deletes-imm-mem-tables"])?,
        sum(&["rocksdb.cur-size-all-mem-tables"])?,
    )
}
