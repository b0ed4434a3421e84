//! Whether a few places stand for all of the data, whatever its keys look like.

#![cfg(test)]

use dredge_core::lsm::Key;
use dredge_core::sample::places;

const ROW_BYTES: u64 = 100;
const ROWS_PER_BLOCK: usize = 40;

/// The share of `rows` that are marked, as the rows at each place show it.
fn sampled_share(rows: impl Iterator<Item = (Vec<u8>, bool)>) -> Option<f64> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    let index = |key: &Key| rows.partition_point(|(other, _)| *other < key.0);
    let whole_blocks =
        |key: &Key| (index(key) / ROWS_PER_BLOCK * ROWS_PER_BLOCK) as u64 * ROW_BYTES;
    let places = places(|keys| Ok(keys.iter().map(whole_blocks).collect()));
    let (mut marked, mut shares) = (0.0, 0.0);
    for place in places.unwrap()? {
        let range = index(&place.start)..place.end.as_ref().map_or(rows.len(), index);
        let wanted = (index(&place.range_end) - range.start).max(16);
        let read: Vec<_> = rows[range].iter().take(wanted).collect();
        let share = read.iter().filter(|row| row.1).count() as f64 / read.len() as f64;
        marked += share * place.shares as f64;
        shares += place.shares as f64;
    }
    Some(marked / shares)
}

fn assert_near(found: Option<f64>, expected: f64) {
    assert!((found.unwrap() - expected).abs() < 0.06, "{found:?} is not near {expected}");
}

#[test]
fn keys_that_follow_time() {
    for count in [30, 3000, 300_000] {
        let row = |id: u32| (format!("order-{id:09}").into_bytes(), id < count * 3 / 10);
        assert_near(sampled_share((0..count).map(row)), 0.3);
    }
}

#[test]
fn most_keys_under_one_prefix() {
    let row = |id: u32| {
        let is_rare = id.is_multiple_of(10);
        let tenant = if is_rare { (id / 10 % 200) as u8 } else { 201 };
        ([&[tenant][..], &id.to_be_bytes()].concat(), is_rare)
    };
    assert_near(sampled_share((0..200_000).map(row)), 0.1);
}

#[test]
fn a_pattern_in_the_first_byte() {
    let row = |id: u32| (id.to_le_bytes().to_vec(), id.is_multiple_of(2));
    assert_near(sampled_share((0..400_000).map(row)), 0.5);
}

#[test]
fn the_first_rows_of_each_entity() {
    let row = |id: u32| (format!("dev{:05}-{:04}", id / 100, id % 100).into_bytes(), id % 100 < 35);
    assert_near(sampled_share((0..200_000).map(row)), 0.35);
}

#[test]
fn keys_that_differ_only_far_back_give_no_answer() {
    let row = |id: u32| ([&[7; 70][..], &id.to_be_bytes()].concat(), id < 50_000);
    assert_eq!(sampled_share((0..100_000).map(row)), None);
}
