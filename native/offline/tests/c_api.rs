//! Databases of the kind that RocksDB's C API writes, and RocksJava cannot.

use std::fs;
use std::path::Path;

use dredge_core::{ErrorCode, Mode};
use dredge_engine::{Limits, RunControl};
use dredge_format::sst::{FilterKind, filter_shape};
use dredge_offline::{
    CompactRequest, DefragRequest, Observer, Supervision, Warning, compact, defrag,
};
use rocksdb::{BlockBasedOptions, DB, IteratorMode, MergeOperands, Options, WriteBatch};

struct Nobody;

impl Observer for Nobody {
    fn begins(&self, _: &str, _: u64) {}

    fn warns(&self, _: &Warning) {}
}

fn unwatched<T>(work: impl FnOnce(Supervision) -> T) -> T {
    work(Supervision {
        limits: &Limits::default(),
        control: &RunControl::default(),
        observer: &Nobody,
    })
}

/// The kind and the bits per key of the newest file's filter.
#[cfg(test)]
fn filter(folder: &Path) -> (FilterKind, f64) {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let newest = paths.filter(|path| path.extension() == Some("sst".as_ref())).max().unwrap();
    let shape = filter_shape(&mut fs::File::open(newest).unwrap()).unwrap().unwrap();
    (shape.kind, shape.bytes as f64 * 8.0 / shape.keys as f64)
}

#[test]
fn keeps_filters_whose_size_the_options_leave_out() {
    let policies: [fn(&mut BlockBasedOptions); 5] = [
        |table| table.set_bloom_filter(15.0, false),
        |table| table.set_bloom_filter(7.5, false),
        |table| table.set_ribbon_filter(10.0),
        |table| table.set_ribbon_filter(15.0),
        |table| table.set_ribbon_filter(20.0),
    ];
    for policy in policies {
        let (temp, mut table) = (tempfile::tempdir().unwrap(), BlockBasedOptions::default());
        policy(&mut table);
        table.set_optimize_filters_for_memory(false);
        let mut options = Options::default();
        options.create_if_missing(true);
        options.set_block_based_table_factory(&table);
        let db = DB::open(&options, temp.path()).unwrap();
        for _ in 0..2 {
            (0..20_000u32).for_each(|row| db.put(row.to_be_bytes(), "value").unwrap());
            db.compact_range(None::<&[u8]>, None::<&[u8]>);
        }
        db.delete("left in the WAL").unwrap();
        db.delete(7u32.to_be_bytes()).unwrap();
        drop(db);
        let (kind, bits) = filter(temp.path());

        let request = CompactRequest::new(Mode::Reclaim, 1);
        let summary = unwatched(|watch| compact(temp.path(), None, &request, watch)).unwrap();

        let after = filter(temp.path());
        assert!(summary.total.steps > 0 && after.0 == kind, "{summary:?} {after:?}");
        assert!((after.1 / bits - 1.0).abs() < 0.04, "{bits} became {after:?}");
    }
}

#[test]
fn defrag_refuses_wide_columns_that_it_would_lose() {
    let temp = tempfile::tempdir().unwrap();
    let (input, output) = (temp.path().join("db"), temp.path().join("out"));
    // One write of the type "entity": the key `k`, with the column `c` of value `v`.
    let batch = [&[0; 8][..], &[1, 0, 0, 0], b"\x16\x01k\x06\x01\x01\x01c\x01v"].concat();
    let db = DB::open_default(&input).unwrap();
    db.write(WriteBatch::from_data(&batch)).unwrap();
    db.flush().unwrap();
    drop(db);
    let checkpoints = vec![input];
    let (prefix, overrides) = (Vec::new(), Default::default());
    let engine = Default::default();
    let request =
        DefragRequest { checkpoints, output, prefix, limit: 1, engine, threads: 1, overrides };

    let error = unwatched(|watch| defrag(&request, watch)).unwrap_err();

    assert!(error.code == ErrorCode::Unsupported && error.message.contains("wide"), "{error}");
    assert_eq!(fs::read_dir(&request.output).unwrap().count(), 0);
}

/// It adds counters of four bytes, which RocksDB's own operator of that name takes for zero.
#[test]
fn an_operator_with_a_built_in_name_is_not_taken_for_the_built_in_one() {
    let add = |_: &[u8], old: Option<&[u8]>, operands: &MergeOperands| {
        let number = |bytes: &[u8]| u32::from_le_bytes(bytes.try_into().unwrap());
        Some(old.into_iter().chain(operands).map(number).sum::<u32>().to_le_bytes().to_vec())
    };
    let (temp, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    options.create_if_missing(true);
    options.set_disable_auto_compactions(true);
    options.set_merge_operator_associative("UInt64AddOperator", add);
    let db = DB::open(&options, temp.path()).unwrap();
    db.put("based", 5u32.to_le_bytes()).unwrap();
    db.put("dead", "row").unwrap();
    for round in 1..=1000 {
        db.merge("based", 1u32.to_le_bytes()).unwrap();
        db.merge("bare", 1u32.to_le_bytes()).unwrap();
        // The last hundred stay in the WAL.
        if round % 300 == 0 {
            db.flush().unwrap();
        }
    }
    db.delete("dead").unwrap();
    drop(db);

    let request = CompactRequest { verify: true, ..CompactRequest::new(Mode::Reclaim, 2) };
    let summary = unwatched(|watch| compact(temp.path(), None, &request, watch)).unwrap();

    let db = DB::open(&options, temp.path()).unwrap();
    assert_eq!(db.get("based").unwrap().unwrap(), 1005u32.to_le_bytes());
    assert_eq!(db.get("bare").unwrap().unwrap(), 1000u32.to_le_bytes());
    assert_eq!((summary.total.after.files, summary.total.after.tombstones), (1, 0));
    assert_eq!(summary.notes[0].code, "OPERANDS_KEPT");
}

/// Its result depends on the order of the operands, and on whether there is a row under them.
#[cfg(test)]
fn own_operator(name: &str) -> Options {
    let fold = |_: &[u8], old: Option<&[u8]>, operands: &MergeOperands| {
        let all = [old.unwrap_or(b"none")].into_iter().chain(operands).collect::<Vec<_>>();
        Some(all.join(&b'+'))
    };
    let mut options = Options::default();
    options.create_if_missing(true);
    options.set_disable_auto_compactions(true);
    options.set_target_file_size_base(4096);
    options.set_merge_operator(name, fold, |_, _, _| None);
    options
}

#[cfg(test)]
fn write_at_random(db: &DB, dice: &mut fastrand::Rng) {
    for _ in 0..dice.usize(1..5) {
        match dice.u8(..4) {
            0 => db.compact_range(None::<&[u8]>, None::<&[u8]>),
            _ => db.flush().unwrap(),
        }
        for _ in 0..dice.usize(..400) {
            let (key, value) = (dice.u8(..250), vec![dice.u8(..); dice.usize(..60)]);
            let mut batch = WriteBatch::default();
            match dice.u8(..100) {
                0 => batch.delete_range([key], [key + 5]),
                1..20 => batch.delete([key]),
                20..40 => batch.put([key], value),
                _ => batch.merge([key], value),
            }
            db.write(batch).unwrap();
        }
    }
}

#[test]
fn owners_of_merge_operators_read_what_they_read_in_a_twin() {
    for seed in 0..24 {
        let mut dice = fastrand::Rng::with_seed(seed);
        let names = ["UInt64AddOperator", "MaxOperator", "PutOperator", "acme.Log"];
        let mut options = own_operator(names[dice.usize(..names.len())]);
        options.set_enable_blob_files(dice.bool());
        options.set_min_blob_size(30);
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for folder in &folders {
            write_at_random(&DB::open(&options, folder).unwrap(), &mut dice.clone());
        }

        let mode = [Mode::Reclaim, Mode::Optimize][dice.usize(..2)];
        let request = CompactRequest { verify: true, ..CompactRequest::new(mode, 2) };
        unwatched(|watch| compact(folders[0].path(), None, &request, watch)).unwrap();

        let [ours, twin] = folders.map(|folder| {
            let db = DB::open(&options, &folder).unwrap();
            let rows = || db.iterator(IteratorMode::Start).map(Result::unwrap).collect::<Vec<_>>();
            let at_once = rows();
            write_at_random(&db, &mut dice.clone());
            (at_once, rows())
        });
        assert!(ours == twin, "seed {seed}");
    }
}

#[test]
fn keys_with_timestamps_are_refused() {
    let (temp, mut options) = (tempfile::tempdir().unwrap(), Options::default());
    options.create_if_missing(true);
    options.set_comparator_with_ts(
        "leveldb.BytewiseComparator.u64ts",
        8,
        Box::new(|a, b| a[..a.len() - 8].cmp(&b[..b.len() - 8]).then(b.cmp(a))),
        Box::new(|a, b| a.cmp(b)),
        Box::new(|a, a_has, b, b_has| {
            a[..a.len() - 8 * usize::from(a_has)].cmp(&b[..b.len() - 8 * usize::from(b_has)])
        }),
    );
    DB::open(&options, temp.path()).unwrap().put_with_ts("key", [1; 8], "value").unwrap();

    let request = CompactRequest::new(Mode::Reclaim, 1);
    let error = unwatched(|watch| compact(temp.path(), None, &request, watch)).unwrap_err();

    assert!(
        error.code == ErrorCode::Unsupported && error.message.contains("timestamps"),
        "{error}"
    );
}
