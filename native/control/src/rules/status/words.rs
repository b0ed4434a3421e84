//! An operation's status in one line.

use dredge_core::units::format_size;

use crate::api::{CompactionInfo, Stop};

impl CompactionInfo {
    /// By the succeeded buckets.
    pub(crate) fn bytes_freed(&self) -> u64 {
        self.bytes_before.saturating_sub(self.bytes_after)
    }

    /// As in `CANCELLED at its deadline`.
    pub(crate) fn status_text(&self) -> String {
        let reason = match self.end_reason {
            Some(Stop::Deadline) => " at its deadline",
            Some(Stop::Preempted) => " for a person's request",
            _ => "",
        };
        format!("{}{reason}", self.compaction_status)
    }

    pub(crate) fn summary(&self) -> String {
        let Self { succeeded, total, failed, .. } = self;
        let freed = format_size(self.bytes_freed());
        let mut text = format!("{succeeded} of {total} buckets succeeded, and freed {freed}.");
        if let Some(reasons) = &self.left_out_reasons {
            text += &format!(" Left out: {reasons}.");
        }
        if let Some(error) = &self.first_error {
            text += &format!(" {failed} failed, the first as {}. {error}", error.code);
        }
        text
    }
}
