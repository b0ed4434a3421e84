//! Analyses the buckets that this server leads, and changes nothing.

use std::time::Instant;

use dredge_control::api::{BucketAnalysis, BucketId, Expired};
use dredge_core::picker::LsmAnalysis;
use dredge_core::{Error, ErrorCode, Result};

use super::expiry;
use super::family::read_lsm;
use crate::clock::now;
use crate::fluss::{Fluss, LiveFamily, Tablet};

/// The leader's side: the first of the buckets, as many as it has time for and at least one.
pub fn analyze_buckets(
    fluss: &dyn Fluss,
    buckets: &[BucketId],
    disk_budget: u64,
    deadline: Instant,
) -> Result<Vec<Result<BucketAnalysis>>> {
    // One for all: it takes two threads, which cost more than a small bucket's analysis.
    let family = fluss.family()?;
    let analyze = |bucket: &BucketId| {
        let tablet = fluss.open(*bucket)?;
        let analysis = analyze_open_bucket(fluss, &*family, &tablet, disk_budget);
        fluss.close().and(analysis)
    };
    let explain = |error: Error| match error.code {
        ErrorCode::Interrupted => {
            Error::unavailable("Its leader is changing, or is still restoring it.")
        }
        _ => error,
    };
    let in_time = buckets
        .iter()
        .enumerate()
        .take_while(|(count, _)| *count == 0 || Instant::now() < deadline);
    Ok(in_time.map(|(_, bucket)| analyze(bucket).map_err(explain)).collect())
}

fn analyze_open_bucket(
    fluss: &dyn Fluss,
    family: &dyn LiveFamily,
    tablet: &Tablet,
    disk_budget: u64,
) -> Result<BucketAnalysis> {
    let files = read_lsm(fluss, family)?;
    let mut lsm = LsmAnalysis::of(&files, tablet.rows, disk_budget)?;
    let expired = expiry::estimate(fluss, &files, tablet.row_ttl, now())?
        .map(|expiry| Expired { bytes: lsm.note_expired(expiry.share), latest: expiry.latest });
    Ok(BucketAnalysis {
        lsm,
        log_offset: tablet.log_offset,
        snapshot_bytes: tablet.snapshot_bytes,
        has_unflushed_rows: files.has_unflushed(),
        expired,
        last_write: Some(if tablet.log_end_offset == 0 { 0 } else { tablet.last_write }),
    })
}
