//! The native engine against RocksDB 11's `compact_range`, at Fluss's default sizes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use dredge_core::units::format_size;
use rocksdb::DB;

use crate::dataset::{self, Values, copy};
use crate::measure::{Cost, disk_bytes, measure, typical};
use crate::{Bench, Result, compact_range, dredge, verdict};

const ROWS: u64 = 7_000_000;
const FILE_BYTES: u64 = 64 << 20;
const LOOKUPS: u64 = 200_000;
const PARTITIONED: [&str; 2] = ["index_type=kTwoLevelIndexSearch", "partition_filters=true"];

#[derive(Clone, Copy)]
pub struct Case {
    codec: &'static str,
    rows: u64,
    /// None for a MIGRATE of the index and the filter.
    changes: Option<u64>,
    /// Otherwise the rows still have their sequence numbers, and RECLAIM changes every block.
    was_compacted: bool,
    target: Option<f64>,
}

pub const LZ4: Case = Case {
    codec: "kLZ4Compression",
    rows: ROWS,
    changes: Some(ROWS / 5),
    was_compacted: true,
    target: Some(2.5),
};
pub const ZSTD: Case = Case { codec: "kZSTD", target: Some(2.0), ..LZ4 };
pub const FEW: Case = Case { changes: Some(ROWS / 1000), target: Some(5.0), ..LZ4 };
pub const FIRST: Case = Case { was_compacted: false, target: None, ..FEW };
pub const MIGRATE: Case = Case { changes: None, target: Some(6.0), ..LZ4 };

impl Case {
    pub fn run(self, bench: &Bench) -> Result {
        for values in [Values::HalfRandom, Values::Text] {
            let original = self.folder(bench, values)?;
            println!("  {values:?}: {}", format_size(disk_bytes(&original)));
            for threads in [2, 1] {
                self.race(bench, &original, threads)?;
            }
            self.compare_results(bench)?;
        }
        Ok(())
    }

    /// Leaves the results in `ours` and `theirs`.
    fn race(self, bench: &Bench, original: &Path, threads: usize) -> Result {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..bench.rounds {
            let folder = copy(bench, original)?;
            ours.push(measure(&mut self.dredge(&folder, threads), &folder)?);
            dataset::rename(&folder, &bench.cache.join("ours"))?;
            let folder = copy(bench, original)?;
            let mut rival = compact_range(&folder, threads, FILE_BYTES)?;
            theirs.push(measure(rival.arg(self.options(self.changes.is_none())), &folder)?);
            dataset::rename(&folder, &bench.cache.join("theirs"))?;
        }
        let (ours, theirs) = (typical(&ours), typical(&theirs));
        println!("  dredge: {ours}\n  compact_range: {theirs}");
        let ratio = theirs.seconds / ours.seconds;
        let figure = format!("{threads} thread(s): {ratio:.2} times as fast");
        match self.target {
            Some(target) => verdict(&figure, &target.to_string(), ratio >= target),
            None => println!("  {figure}"),
        }
        Ok(())
    }

    fn compare_results(self, bench: &Bench) -> Result {
        let folders = ["ours", "theirs"].map(|name| bench.cache.join(name));
        let options = dataset::options(FILE_BYTES)?.get_options_from_string(self.options(false))?;
        let mut reads = [Vec::new(), Vec::new()];
        let mut copies = Vec::new();
        // The first round brings both into the page cache, in the same way.
        folders.iter().try_for_each(|folder| evict(folder))?;
        for _ in 0..=bench.rounds {
            for (folder, reads) in folders.iter().zip(&mut reads) {
                reads.push(read(&DB::open_for_read_only(&options, folder, false)?, self.rows)?);
            }
            copies.push(plain_copy(bench, &folders[0])?);
        }
        if reads[0][0].digest != reads[1][0].digest {
            return Err("The two results have different rows.".into());
        }
        println!("  a plain copy of the result, with a sync: {:.2} s", median(copies));
        let ratio = |figure: fn(&Read) -> f64| {
            let [ours, theirs] =
                reads.each_ref().map(|all| median(all[1..].iter().map(figure).collect()));
            ours / theirs
        };
        let figures = [
            ("size", table_bytes(&folders[0])? / table_bytes(&folders[1])?, 1.03),
            ("time of a scan", ratio(|read| read.scan_seconds), 1.05),
            ("time of lookups", ratio(|read| read.lookup_seconds), 1.05),
        ];
        for (what, ratio, most) in figures {
            verdict(
                &format!("{what}: {ratio:.3} of the rival's"),
                &most.to_string(),
                ratio <= most,
            );
        }
        folders.iter().try_for_each(|folder| dataset::remove(folder))
    }

    fn dredge(self, folder: &Path, threads: usize) -> Command {
        let mut command = dredge("compact");
        command.arg(folder).arg("--engine=native").arg(format!("--threads={threads}"));
        if self.changes.is_none() {
            command.arg("--mode=migrate").args(PARTITIONED.map(|change| format!("--set={change}")));
        }
        command
    }

    fn options(self, is_partitioned: bool) -> String {
        let table = if is_partitioned { PARTITIONED.join(";") } else { "block_size=4096".into() };
        format!("compression_per_level={};block_based_table_factory={{{table}}}", self.codec)
    }

    pub fn folder(self, bench: &Bench, values: Values) -> Result<PathBuf> {
        let Self { codec, rows, changes, was_compacted, .. } = self;
        let options = dataset::options(FILE_BYTES)?.get_options_from_string(self.options(false))?;
        let name = format!("{codec}-{values:?}-{rows}-{was_compacted}");
        let loaded = dataset::cached(bench, &name, |folder| {
            let db = DB::open(&options, folder)?;
            dataset::load(&db, rows, values, &mut fastrand::Rng::with_seed(1))?;
            if was_compacted {
                dataset::compact_fully(&db);
            }
            dataset::settle(&db)
        })?;
        let Some(changes) = changes else { return Ok(loaded) };
        dataset::cached(bench, &format!("{name}-{changes}"), |folder| {
            dataset::rename(&copy(bench, &loaded)?, folder)?;
            let db = DB::open(&options, folder)?;
            dataset::change(&db, rows, changes, values, &mut fastrand::Rng::with_seed(2))?;
            dataset::settle(&db)
        })
    }
}

/// Ten times the data, on one thread.
pub fn scale(bench: &Bench) -> Result {
    let mut costs = Vec::new();
    for case in [LZ4, Case { rows: 10 * ROWS, changes: Some(2 * ROWS), ..LZ4 }] {
        let original = case.folder(bench, Values::HalfRandom)?;
        let run = |_| {
            let folder = copy(bench, &original)?;
            measure(&mut case.dredge(&folder, 1), &folder)
        };
        let cost = typical(&(0..bench.rounds).map(run).collect::<Result<Vec<Cost>>>()?);
        let figure = format!("{}: {cost}", format_size(disk_bytes(&original)));
        verdict(&figure, "256 MB of memory", cost.memory <= 256 << 20);
        costs.push(cost.seconds);
    }
    let ratio = costs[1] / costs[0];
    verdict(&format!("{ratio:.2} times the time"), "11", ratio <= 11.0);
    Ok(())
}

struct Read {
    scan_seconds: f64,
    lookup_seconds: f64,
    digest: u64,
}

fn read(db: &DB, rows: u64) -> Result<Read> {
    let mut digest = DefaultHasher::new();
    let start = Instant::now();
    let mut row = db.raw_iterator();
    row.seek_to_first();
    while let Some((key, value)) = row.item() {
        // More of the value would make this a benchmark of the hash.
        (key, value.len(), value.last()).hash(&mut digest);
        row.next();
    }
    row.status()?;
    let scan_seconds = start.elapsed().as_secs_f64();

    let mut random = fastrand::Rng::with_seed(3);
    let start = Instant::now();
    for _ in 0..LOOKUPS {
        db.get_pinned(dataset::key(random.u64(..rows)))?.as_deref().hash(&mut digest);
    }
    Ok(Read {
        scan_seconds,
        lookup_seconds: start.elapsed().as_secs_f64(),
        digest: digest.finish(),
    })
}

/// Pages that a write has left in the cache are laid out otherwise than those that a read brings.
fn evict(folder: &Path) -> Result {
    for entry in fs::read_dir(folder)? {
        rustix::fs::fadvise(File::open(entry?.path())?, 0, None, rustix::fs::Advice::DontNeed)?;
    }
    Ok(())
}

/// In seconds. Nothing that writes the result can be faster.
fn plain_copy(bench: &Bench, folder: &Path) -> Result<f64> {
    dataset::remove(&bench.cache.join("work"))?;
    rustix::fs::syncfs(File::open(folder)?)?;
    let start = Instant::now();
    copy(bench, folder)?;
    Ok(start.elapsed().as_secs_f64())
}

fn table_bytes(folder: &Path) -> Result<f64> {
    let mut bytes = 0;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        bytes += if path.extension() == Some("sst".as_ref()) { path.metadata()?.len() } else { 0 };
    }
    Ok(bytes as f64)
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
