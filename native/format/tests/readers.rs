//! The SST, OPTIONS and blob readers, on files written by three versions of RocksDB, and on noise.

#![cfg(test)]
#![allow(unsafe_code, reason = "an allocator that measures")]

#[path = "support/whole_table.rs"]
mod whole_table;
#[path = "support/written_table.rs"]
mod written_table;

use std::alloc::{GlobalAlloc, Layout as Block, System};
use std::cell::Cell;
use std::io::{Cursor, ErrorKind};

use dredge_core::ErrorCode;
use dredge_core::lsm::{Compression, Filter, Index, Layout};
use dredge_format::sst::ChecksumType;
use dredge_format::{blob, options, sst};
use proptest::prelude::*;
use proptest::sample::Index as Position;
use proptest::test_runner::RngSeed;

const TABLES: [&[u8]; 3] = [
    include_bytes!("samples/rocksdb-6.sst"),
    include_bytes!("samples/rocksdb-8.sst"),
    include_bytes!("samples/rocksdb-11.sst"),
];
const OPTIONS: [&str; 3] = [
    include_str!("samples/rocksdb-6.options"),
    include_str!("samples/rocksdb-8.options"),
    include_str!("samples/rocksdb-11.options"),
];
const BLOB: &[u8] = include_bytes!("samples/rocksdb-8.blob");

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Measuring;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Measuring {
    unsafe fn alloc(&self, block: Block) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(block.size()));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(block) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, block: Block) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, block) }
    }
}

#[global_allocator]
static ALLOCATOR: Measuring = Measuring;

#[test]
fn a_file_has_the_layout_that_its_options_ask_for() {
    for ((table, text), format_version) in TABLES.iter().zip(OPTIONS).zip([5, 5, 7]) {
        let properties = sst::read(&mut Cursor::new(table)).unwrap();
        let (index, filter, compression) = (Index::Binary, Filter::Full, Compression::Lz4);
        assert_eq!(properties.layout, Layout { index, filter, compression, format_version });
        assert_eq!((properties.entries, properties.deletions, properties.raw_bytes), (1, 0, 10));

        let settings = options::parse(text.as_bytes(), b"default").unwrap();
        assert_eq!(Layout { compression, ..settings.layout }, properties.layout);
        let per_level = [Compression::Lz4, Compression::None, Compression::Zstd];
        assert_eq!(settings.compression_per_level, per_level);
        assert!(settings.has_compaction_filter && !settings.has_merge_operator);
    }
}

#[test]
fn a_newer_format_is_not_called_damage() {
    let mut table = TABLES[2].to_vec();
    let version = table.len() - 12;
    table[version] = 8;
    assert_eq!(sst::read(&mut Cursor::new(table)).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_missing_family_or_a_bad_value_is_named() {
    let error = options::parse(OPTIONS[0].as_bytes(), b"other").unwrap_err();
    assert!(error.message.contains("CFOptions \"other\""), "{error}");
    let text = OPTIONS[0].replace("num_levels=7", "num_levels=seven");
    let error = options::parse(text.as_bytes(), b"default").unwrap_err();
    assert_eq!(error.code, ErrorCode::DamagedFile);
    assert!(error.message.contains("num_levels='seven'"), "{error}");
}

#[test]
fn options_read_the_same_in_every_locale() {
    for text in OPTIONS {
        let text = text.replace("multiplier=10.000000", "multiplier=7.500000");
        let read = |text: &str| options::parse(text.as_bytes(), b"default").unwrap();
        for sign in [",", "\u{66b}"] {
            let local = text.replace("7.500000", &format!("7{sign}500000"));
            assert_eq!(read(&local).level_multiplier, 7.5);
        }
    }
}

#[test]
fn any_flipped_bit_in_a_blob_record_is_found() {
    blob::verify(&mut Cursor::new(BLOB), || false).unwrap();
    for position in 30..BLOB.len() {
        let mut damaged = BLOB.to_vec();
        damaged[position] ^= 1;
        assert!(blob::verify(&mut Cursor::new(damaged), || false).is_err(), "byte {position}");
    }
}

#[test]
fn any_flipped_bit_in_a_table_is_found_or_changes_no_row() {
    let expected = written_table::contents();
    for table in written_table::all(ChecksumType::Crc32c) {
        assert_eq!(whole_table::read(&table).unwrap(), expected);
        for position in 0..table.len() {
            let mut damaged = table.clone();
            damaged[position] ^= 1 << (position % 8);
            let found = whole_table::read(&damaged);
            assert!(found.ok().is_none_or(|found| found == expected), "byte {position}");
        }
    }
}

/// The fuzzer starts from this sample, since it could never match a checksum.
#[test]
fn a_table_without_checksums_is_read() {
    let sample = include_bytes!("samples/unchecked.sst");
    assert_eq!(whole_table::read(sample).unwrap(), written_table::contents());
}

/// RocksDB 5.17 wrote the sample. Its count of entries leaves out its range deletion.
#[test]
fn a_table_that_counts_range_deletions_the_old_way_is_left_to_rocksdb() {
    let error = whole_table::read(include_bytes!("samples/rocksdb-5.sst")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
}

fn mutated(samples: Vec<impl AsRef<[u8]>>) -> impl Strategy<Value = Vec<u8>> {
    let samples: Vec<_> = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    let byte = prop_oneof![any::<u8>(), Just(0xff), Just(b'\n'), Just(b'9')];
    let edits = prop::collection::vec((any::<Position>(), byte, 1..10usize), 1..6);
    let cut = prop::option::weighted(0.2, any::<Position>());
    (prop::sample::select(samples), edits, cut).prop_map(|(sample, edits, cut)| {
        let mut bytes = sample.to_vec();
        for (position, byte, count) in edits {
            let start = position.index(bytes.len());
            bytes.iter_mut().skip(start).take(count).for_each(|old| *old = byte);
        }
        bytes.drain(..cut.map_or(0, |cut| cut.index(sample.len())));
        bytes
    })
}

fn largest_allocation(read: impl FnOnce()) -> usize {
    LARGEST.set(0);
    read();
    LARGEST.get()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_tables_cause_no_panic_and_no_large_allocation(bytes in mutated(TABLES.to_vec())) {
        let largest = largest_allocation(|| drop(sst::read(&mut Cursor::new(&bytes))));
        prop_assert!(largest < 1 << 14);
    }

    #[test]
    fn damage_that_no_checksum_stops_causes_no_panic_and_no_larger_allocation_than_a_block(
        bytes in mutated(written_table::all(ChecksumType::None)),
    ) {
        let largest = largest_allocation(|| drop(whole_table::read(&bytes)));
        prop_assert!(largest <= 64 << 20);
    }

    #[test]
    fn damaged_options_cause_no_panic_and_no_large_allocation(
        bytes in mutated(OPTIONS.map(str::as_bytes).to_vec()),
    ) {
        let largest = largest_allocation(|| drop(options::parse(&bytes, b"default")));
        prop_assert!(largest < 1 << 14);
    }

    #[test]
    fn damaged_blobs_cause_no_panic_and_no_large_allocation(bytes in mutated(vec![BLOB])) {
        let largest = largest_allocation(|| drop(blob::verify(&mut &bytes[..], || false)));
        prop_assert!(largest < 1 << 10);
    }
}
