//! Looking at a database without a run.

use dredge_core::Result;
use dredge_core::lsm::Lsm;

use crate::ColumnFamily;
use crate::cache::TablePropertiesCache;

/// The live files as the picker sees them. It changes nothing, and flushes nothing.
pub fn read_lsm(family: &dyn ColumnFamily) -> Result<Lsm> {
    let mut cache = TablePropertiesCache::open(family)?;
    cache.measure_blobs()?;
    cache.list()
}

/// As [`read_lsm`], with a guess at the file that a flush would add.
pub fn read_lsm_with_memtables(family: &dyn ColumnFamily) -> Result<Lsm> {
    let lsm = read_lsm(family)?;
    let sum = |names: &[&str]| -> Result<u64> {
        Ok(family.properties(names)?.into_iter().flatten().sum())
    };
    lsm.with_unflushed(
        sum(&["rocksdb.num-entries-active-mem-table", "rocksdb.num-entries-imm-mem-tables"])?,
        sum(&["rocksdb.num-deletes-active-mem-table", "rocksdb.num-deletes-imm-mem-tables"])?,
        family.unflushed_bytes()?,
    )
}
