//! Fluss's own limits, in the versions that have them. Dredge must never be what trips one.

use serde::Deserialize;

/// What the server reports. A guard that its Fluss version lacks is `None`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Guards {
    pub is_disk_write_locked: Option<bool>,
    /// The share of the disk in use at which Fluss refuses writes.
    pub disk_write_limit: Option<f64>,
    /// Above zero while Fluss slows the bucket's writers.
    pub write_pressure: Option<f64>,
    pub disk_total_bytes: u64,
    pub disk_free_bytes: u64,
}

impl Guards {
    /// Why steps that may take `extra_bytes` of disk must wait. The text follows "because".
    pub fn reason_to_wait(&self, extra_bytes: u64) -> Option<String> {
        let free = self.disk_free_bytes.saturating_sub(extra_bytes);
        let share_in_use = 1.0 - free as f64 / self.disk_total_bytes as f64;
        if self.is_disk_write_locked == Some(true) {
            return Some("Fluss has locked the disk against writes".to_owned());
        }
        if let Some(limit) = self.disk_write_limit.filter(|limit| share_in_use >= *limit) {
            let percent = limit * 100.0;
            return Some(format!(
                "the next step could fill the disk to {percent:.0}%, where Fluss refuses writes"
            ));
        }
        (self.write_pressure? > 0.0).then(|| "Fluss is slowing this bucket's writers".to_owned())
    }
}
