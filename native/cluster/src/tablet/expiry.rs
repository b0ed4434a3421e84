//! Estimates, from a sample of a bucket's rows, how many of them its table's TTL has expired.

use dredge_core::lsm::Lsm;
use dredge_core::time::Millis;
use dredge_core::{Result, sample};

use crate::fluss::{Probe, RowTtl, Rows, Stamps};

/// A range can lie within one block, and hold no row of its own.
const MIN_ROWS: usize = 16;
/// These bound the reading where a range is large, or compresses very well.
const ROWS_PER_SHARE: usize = 2048;
const BYTES_PER_SHARE: usize = 128 << 10;

#[derive(Debug, Default, PartialEq)]
pub struct Expiry {
    /// Of the bytes that a reader finds.
    pub share: f64,
    /// The timestamp of the youngest expired row in the sample, or 0.
    pub latest: i64,
}

/// `None` if it cannot be told: the filter is not the TTL's, or no fair sample can be had.
pub fn estimate(
    rows: &dyn Rows,
    lsm: &Lsm,
    ttl: Option<RowTtl>,
    now: Millis,
) -> Result<Option<Expiry>> {
    if !lsm.settings().has_compaction_filter || lsm.files().all(|file| file.puts() == 0) {
        return Ok(Some(Expiry::default()));
    }
    ttl.map_or(Ok(None), |ttl| sample(rows, ttl, now))
}

pub fn sample(rows: &dyn Rows, ttl: RowTtl, now: Millis) -> Result<Option<Expiry>> {
    let Some(places) = sample::places(|keys| rows.bytes_before(keys))? else { return Ok(None) };
    let probe = |place: &sample::SampleRange| Probe {
        start: place.start.clone(),
        range_end: place.range_end.clone(),
        end: place.end.clone(),
        min_rows: MIN_ROWS,
        max_rows: place.shares * ROWS_PER_SHARE,
        max_bytes: place.shares * BYTES_PER_SHARE,
    };
    let probes: Vec<Probe> = places.iter().map(probe).collect();
    let expired_up_to = now.cast_signed().saturating_sub_unsigned(ttl.millis);
    let found = rows.count_stamps(&probes, ttl.timestamp_offset, expired_up_to)?;

    let mut seen_shares = 0.0;
    let mut expired_shares = 0.0;
    for (place, Stamps { bytes, old_bytes, .. }) in places.iter().zip(&found) {
        if *bytes > 0 {
            seen_shares += place.shares as f64;
            expired_shares += place.shares as f64 * *old_bytes as f64 / *bytes as f64;
        }
    }
    let latest = found.iter().filter_map(|stamps| stamps.latest_old).max().unwrap_or(0);
    Ok((seen_shares > 0.0).then(|| Expiry { share: expired_shares / seen_shares, latest }))
}
