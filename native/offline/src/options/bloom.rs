//! Works out the bits per key of Bloom filters, where the OPTIONS file has only their name.

use std::cmp::Reverse;
use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use dredge_core::Result;
use dredge_format::manifest::Family;
use dredge_format::sst::{FilterKind, FilterShape};
use dredge_format::{FileName, sst};
use itertools::Itertools;

use crate::errors::Doing;

/// RocksJava's default, and nearly everyone's choice.
const USUAL_BITS: f64 = 10.0;
const MAX_SAMPLES: usize = 200;

/// `None` for a kind of filter that our RocksDB cannot write.
pub(super) fn policy(
    name: &str,
    family: &Family,
    folder: &Path,
    has_prefixes: bool,
) -> Result<Option<String>> {
    // The newest file has the owner's present setting.
    let newest = family.tables.keys().sorted_by_key(|number| Reverse(**number));
    let mut shapes = Vec::new();
    for path in newest.take(MAX_SAMPLES).map(|number| FileName::Table(*number).within(folder)) {
        match File::open(&path).and_then(|mut file| sst::filter_shape(&mut file)) {
            // Listing the files reports this better.
            Err(e) if e.kind() == ErrorKind::NotFound => {}
            other => shapes.extend(other.doing("read", &path)?),
        }
    }
    // Under a Ribbon policy, flushes write Bloom filters.
    let is_ribbon = name == "ribbonfilter";
    shapes.retain(|shape| !is_ribbon || shape.kind == FilterKind::Ribbon);
    let Some(kind) = shapes.first().map(|shape| shape.kind) else {
        return Ok(Some(format!("{}:{USUAL_BITS}", if is_ribbon { name } else { "bloomfilter" })));
    };
    let alike = shapes.iter().filter(|shape| shape.kind == kind);
    Ok(alike.max_by_key(|shape| shape.keys).and_then(|shape| match kind {
        FilterKind::BlockBased => None,
        FilterKind::Ribbon => Some(format!("ribbonfilter:{}", bloom_equivalent(shape))),
        _ => Some(format!("bloomfilter:{}", bits_per_key(shape, has_prefixes))),
    }))
}

fn measured(shape: &FilterShape) -> f64 {
    shape.bytes.saturating_sub(5) as f64 * 8.0 / shape.keys.max(1) as f64
}

/// A Ribbon filter is named by the size of the Bloom filter that errs as rarely. This curve is
/// fitted to RocksDB's from 10 to 20 bits.
fn bloom_equivalent(shape: &FilterShape) -> f64 {
    let bits = measured(shape);
    (1.305 * bits + 0.018 * bits * bits).round()
}

/// The number of probes gives a range. The size narrows it, unless prefixes were added too.
fn bits_per_key(shape: &FilterShape, has_prefixes: bool) -> f64 {
    let (low, high) = range_for_probes(shape.kind);
    // A filter is rounded up to cache lines, and so is each partition of one.
    let size = measured(shape);
    let padding =
        1024.0 / shape.keys.max(1) as f64 + if shape.is_partitioned { size / 12.0 } else { 0.0 };
    let narrowed = (low.max(size - padding), high.min(size + 0.01));
    let (low, high) = if has_prefixes || narrowed.0 > narrowed.1 { (low, high) } else { narrowed };
    let fits = |bits: &f64| (low..=high).contains(bits);
    [USUAL_BITS, high.floor()].into_iter().find(fits).unwrap_or((high * 100.0).floor() / 100.0)
}

fn range_for_probes(kind: FilterKind) -> (f64, f64) {
    /// The most bits per key for which RocksDB chooses 1, 2, 3... probes.
    const LIMITS: [f64; 12] =
        [2.08, 3.58, 5.1, 6.64, 8.3, 10.07, 11.72, 14.001, 16.05, 18.3, 22.001, 25.501];
    let limit = |probes: u8| match probes {
        0 => 0.99,
        1..=12 => LIMITS[usize::from(probes) - 1],
        13..=23 => f64::from(probes) * 2.0 + 4.0,
        _ => 100.0,
    };
    match kind {
        FilterKind::Bloom { probes } => (limit(probes.saturating_sub(1)) + 0.001, limit(probes)),
        FilterKind::LegacyBloom { probes } => {
            (f64::from(probes) / 0.69, f64::from(probes) / 0.69 + 1.44)
        }
        FilterKind::Ribbon | FilterKind::BlockBased => (1.0, 100.0),
    }
}
