//! What a step may drop, judged by the files that it does not take.

use dredge_core::picker::Step;
use dredge_core::{Error, Result};
use dredge_format::manifest::{Family, FileMetadata};

use crate::column_family::l0_age;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Retention {
    /// Every entry, so that every block can be copied.
    All,
    /// Each key's newest entry, tombstone or not.
    Newest,
    /// Each key's newest put, with the sequence number 0. Nothing older lies under the step.
    Live,
}

/// Whether no older file shares a key range with the step.
///
/// RocksDB would add files to a step that moves rows under older ones. Here such a step fails.
pub(super) fn is_bottommost(step: &Step, family: &Family, inputs: &[FileMetadata]) -> Result<bool> {
    let touches =
        |a: &FileMetadata, b: &FileMetadata| a.range.touches(&b.range.first, &b.range.last);
    let is_above = |a: &FileMetadata, b: &FileMetadata| {
        a.level < b.level || a.level == 0 && b.level == 0 && l0_age(a) > l0_age(b)
    };
    let mut is_bottommost = true;
    for other in family.tables.values() {
        let is_near = other.range.touches(&step.range.first, &step.range.last);
        if !is_near || inputs.iter().any(|input| input.number == other.number) {
            continue;
        }
        let is_passed =
            || inputs.iter().any(|input| is_above(input, other) && touches(input, other));
        let is_in_the_way =
            other.level == step.output_level || other.level < step.output_level && is_passed();
        if is_in_the_way && step.output_level > 0 {
            return Err(Error::internal(format!("A step has left out file {}.", other.number)));
        }
        let is_older_in_l0 = step.output_level == 0 && inputs.iter().any(|i| is_above(i, other));
        is_bottommost &= other.level <= step.output_level && !is_older_in_l0;
    }
    Ok(is_bottommost)
}
