//! When a step must wait for the database's writers.

use crate::lsm::LsmSettings;
use crate::units::format_size;

/// How the database's writers are doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub l0_files: u64,
    pub writes_stopped: bool,
    pub writes_delayed: bool,
    pub compaction_debt_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backoff {
    No,
    /// RocksDB has work of its own: let it have a turn, but do not starve.
    Briefly,
    Until(String),
}

impl Pressure {
    /// A step occupies one of RocksDB's compaction slots, and often the only one.
    pub fn verdict(&self, settings: &LsmSettings) -> Backoff {
        let debt_limit = settings.slowdown_debt_bytes / 4 * 3;
        if self.writes_stopped {
            Backoff::Until("writes are stopped".into())
        } else if self.writes_delayed {
            Backoff::Until("writes are delayed".into())
        } else if !settings.auto_compactions {
            Backoff::No
        } else if self.l0_files >= l0_limit(settings) {
            Backoff::Until(format!("{} files have piled up in L0", self.l0_files))
        } else if debt_limit > 0 && self.compaction_debt_bytes >= debt_limit {
            let debt = format_size(self.compaction_debt_bytes);
            Backoff::Until(format!("RocksDB's own compactions are {debt} behind"))
        } else if self.l0_files >= settings.l0_compaction_trigger {
            Backoff::Briefly
        } else {
            Backoff::No
        }
    }
}

/// A third of the way from where RocksDB starts compacting L0 to where it delays writes.
pub(super) fn l0_limit(settings: &LsmSettings) -> u64 {
    let trigger = settings.l0_compaction_trigger.max(1);
    trigger.saturating_add(settings.l0_slowdown_trigger.saturating_sub(trigger) / 3)
}
