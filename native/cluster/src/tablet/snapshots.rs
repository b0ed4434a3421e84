//! Lets Fluss snapshot idle buckets, when the coordinator asks for that.

use dredge_control::api::BucketId;
use dredge_core::Result;

use crate::fluss::Fluss;

/// The leader's side. Gives how many of the buckets will have a snapshot at their next turn.
pub fn request_snapshots(fluss: &dyn Fluss, buckets: &[BucketId]) -> usize {
    let request = |bucket: BucketId| -> Result<bool> {
        fluss.open(bucket)?;
        let is_requested = fluss.hold_snapshots()?.is_some_and(|state| state.may_repeat());
        if is_requested {
            fluss.repeat_snapshot()?;
        }
        Ok(is_requested)
    };
    let requested = buckets.iter().filter(|bucket| {
        let outcome = request(**bucket);
        fluss.close().and(outcome) == Ok(true)
    });
    requested.count()
}
