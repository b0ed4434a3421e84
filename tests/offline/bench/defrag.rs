//! `./dev bench defrag`.

use std::path::{Path, PathBuf};

use dredge_core::units::format_size;
use rocksdb::DB;
use rocksdb::checkpoint::Checkpoint;

use crate::dataset::{Values, copy};
use crate::measure::{Cost, disk_bytes, measure, typical};
use crate::{Bench, Result, compact_range, dataset, dredge, verdict};

const ROWS: u64 = 1_500_000;
const CHECKPOINTS: usize = 10;
const THREADS: usize = 2;

pub fn run(bench: &Bench) -> Result {
    let chain = dataset::cached(bench, "chain", build)?;
    let checkpoints: Vec<PathBuf> = (0..CHECKPOINTS).map(|n| chain.join(n.to_string())).collect();
    let output = bench.cache.join("defragmented");
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..bench.rounds {
        dataset::remove(&output)?;
        let mut defrag = dredge("defrag");
        defrag.args(&checkpoints).arg("--output").arg(&output).arg(format!("--threads={THREADS}"));
        ours.push(measure(&mut defrag, &output)?);
        theirs.push(compact_each(bench, &checkpoints)?);
    }
    let (ours, theirs) = (typical(&ours), typical(&theirs));
    let sizes = [&checkpoints[0], &chain, &output].map(|folder| disk_bytes(folder));
    let [first, before, after] = sizes.map(format_size);
    println!("  {CHECKPOINTS} checkpoints of {before}, the first of {first}, became {after}");
    println!("  defrag: {ours}\n  compact_range on each: {theirs}");
    let ratios = [
        ("of the first one's size", sizes[2] as f64 / sizes[0] as f64, 1.3),
        ("of the bytes written", ours.written as f64 / theirs.written as f64, 0.25),
        ("of the time", ours.seconds / theirs.seconds, 1.0),
    ];
    for (what, ratio, most) in ratios {
        verdict(&format!("{ratio:.2} {what}"), &format!("at most {most}"), ratio <= most);
    }
    dataset::remove(&output).and(dataset::remove(&bench.cache.join("work")))
}

/// Between two checkpoints, 2% of the rows change and everything is compacted.
fn build(chain: &Path) -> Result {
    let (live, mut random) = (chain.join("live"), fastrand::Rng::with_seed(1));
    let db = DB::open(&dataset::options(64 << 20)?, &live)?;
    dataset::load(&db, ROWS, Values::HalfRandom, &mut random)?;
    for number in 0..CHECKPOINTS {
        dataset::change(&db, ROWS, ROWS / 50, Values::HalfRandom, &mut random)?;
        dataset::compact_fully(&db);
        Checkpoint::new(&db)?.create_checkpoint(chain.join(number.to_string()))?;
    }
    drop(db);
    dataset::remove(&live)
}

/// Making the copies is not counted.
fn compact_each(bench: &Bench, checkpoints: &[PathBuf]) -> Result<Cost> {
    let mut sum = Cost::default();
    for checkpoint in checkpoints {
        let folder = copy(bench, checkpoint)?;
        let cost = measure(&mut compact_range(&folder, THREADS, 64 << 20)?, &folder)?;
        sum.processor_seconds += cost.processor_seconds;
        (sum.seconds, sum.written) = (sum.seconds + cost.seconds, sum.written + cost.written);
        (sum.memory, sum.extra_disk) =
            (sum.memory.max(cost.memory), sum.extra_disk.max(cost.extra_disk));
    }
    Ok(sum)
}
