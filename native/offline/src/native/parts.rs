//! Divides a step's keys among threads.

use std::ops::Range;

use dredge_core::Result;
use dredge_core::lsm::Key;
use dredge_core::picker::Step;
use itertools::Itertools;

use super::input::Input;

/// Of each input. More would make the parts no more even.
const SAMPLES: usize = 64;

/// Key ranges of about equal bytes, which together hold every key of the inputs.
pub(super) fn divide(step: &Step, inputs: &[Input], threads: usize) -> Result<Vec<Range<Key>>> {
    // Each part ends in a file that is not full. A sorted run in L0 is one file.
    let worthwhile = step.input_bytes / step.file_bytes.saturating_mul(2).max(1);
    let count = if step.output_level == 0 { 1 } else { worthwhile.min(threads as u64) };
    let end = step.range.last.successor();
    let mut edges = vec![Key::default()];
    if count > 1 {
        let samples: Vec<_> = inputs.iter().map(samples).flatten_ok().try_collect()?;
        let total: u64 = samples.iter().map(|(_, bytes)| bytes).sum();
        let mut passed = 0;
        for (key, bytes) in samples.into_iter().sorted() {
            passed += bytes;
            let parts = edges.len() as u64;
            if parts < count && passed >= total / count * parts && key < end {
                edges.push(key);
            }
        }
    }
    edges.push(end);
    Ok(edges.into_iter().dedup().tuple_windows().map(|(from, to)| from..to).collect())
}

/// Keys of the file, each with the bytes since the one before.
fn samples(input: &Input) -> Result<Vec<(Key, u64)>> {
    let index = input.index()?;
    let stride = index.len().div_ceil(SAMPLES).max(1);
    let sample = |start: usize| {
        let end = index.len().min(start + stride);
        let bytes = index.bytes_before(end).saturating_sub(index.bytes_before(start));
        (Key(index.separator(end - 1).to_vec()), bytes)
    };
    Ok((0..index.len()).step_by(stride).map(sample).collect())
}
