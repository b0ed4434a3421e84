//! The program around a run.

use dredge_core::Result;
use dredge_core::picker::ResumePoint;

/// Can hold a run back, and can save its progress.
pub trait Host: Sync {
    /// Why a step that needs this much extra disk must wait: a clause that can follow "because".
    fn reason_to_wait(&self, _disk_bytes: u64) -> Result<Option<String>> {
        Ok(None)
    }

    /// Called after steps have ended. The last point comes in the run's outcome instead.
    fn save(&self, _point: &dyn Fn() -> ResumePoint) -> Result<()> {
        Ok(())
    }
}

/// Never objects, and saves nothing.
pub struct NoHost;

impl Host for NoHost {}
