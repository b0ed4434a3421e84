//! Whether the disk has room for a flush. A flush that fills it stops the database.

use dredge_core::Result;
use dredge_core::picker::{Wait, WaitKind};
use dredge_core::units::format_size;

use crate::{ColumnFamily, Limits};

/// At most what a flush writes now: rows take less room in a file than in a memtable.
pub(crate) fn flush_bytes(family: &dyn ColumnFamily) -> Result<u64> {
    let values = family.properties(&[
        "rocksdb.cur-size-all-mem-tables",
        "rocksdb.num-entries-active-mem-table",
        "rocksdb.num-entries-imm-mem-tables",
    ])?;
    let mut values = values.into_iter().map(Option::unwrap_or_default);
    let bytes = values.next().unwrap_or_default();
    // An empty memtable has a size too.
    Ok(if values.any(|entries| entries > 0) { bytes } else { 0 })
}

/// As for a step, half of the free disk stays free, and other runs' steps count. The disk budget
/// does not: the database would write these rows anyway. A checkpoint flushes too.
pub fn wait_before_flush(family: &dyn ColumnFamily, limits: &Limits) -> Result<Option<Wait>> {
    let bytes = flush_bytes(family)?;
    let needed = bytes.saturating_add(limits.reserved_disk()).saturating_mul(2);
    if bytes == 0 || needed <= family.free_disk_bytes(&family.location()?.folder)? {
        return Ok(None);
    }
    let reason = format!("flushing the memtables needs {} of free disk", format_size(needed));
    Ok(Some(Wait { kind: WaitKind::Disk, reason }))
}
