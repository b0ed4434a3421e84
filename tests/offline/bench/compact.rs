//! `./dev bench offline`.

use std::path::{Path, PathBuf};
use std::process::Command;

use dredge_core::units::format_size;
use rocksdb::DB;

use crate::dataset::copy;
use crate::measure::{Cost, disk_bytes, measure, typical, until_written};
use crate::{Bench, Result, USAGE, compact_range, dataset, dredge, verdict};

const MB: u64 = 1 << 20;

type Section = fn(&Bench) -> Result;

pub fn run(bench: &Bench, wanted: &[&str]) -> Result {
    let sections: [(&str, Section); 6] = [
        ("speed", |bench| speed(bench, &standard(bench))),
        ("speed-11", |bench| speed(bench, &dataset::churned(bench, 7_000_000, 8 * MB)?)),
        ("budget", budget),
        ("resume", resume),
        ("memory", memory),
        ("inspect", inspect),
    ];
    if wanted.iter().any(|name| sections.iter().all(|(known, _)| known != name)) {
        return Err(USAGE.into());
    }
    for (name, section) in sections {
        if wanted.is_empty() || wanted.contains(&name) {
            println!("{name}");
            section(bench)?;
        }
    }
    dataset::remove(&bench.cache.join("work"))
}

/// The engine benchmark's database, which the RocksDB of Fluss wrote. `bench.sh` builds it.
fn standard(bench: &Bench) -> PathBuf {
    bench.cache.with_file_name("STANDARD")
}

fn compact(folder: &Path, flags: &[&str]) -> Command {
    let mut command = dredge("compact");
    command.arg(folder).args(flags);
    command
}

fn speed(bench: &Bench, original: &Path) -> Result {
    let work = bench.cache.join("work");
    let mut contestants = vec![
        ("dredge, one thread", compact(&work, &["--threads=1"])),
        ("compact_range, one thread", compact_range(&work, 1)?),
        ("dredge, two threads", compact(&work, &["--threads=2"])),
        ("compact_range, two threads", compact_range(&work, 2)?),
    ];
    if Command::new("ldb").arg("--version").output().is_ok() {
        let mut ldb = Command::new("ldb");
        ldb.arg(format!("--db={}", work.display())).args(["--ignore_unknown_options", "compact"]);
        contestants.push(("ldb, one thread", ldb));
    }
    let mut costs = vec![Vec::new(); contestants.len()];
    let mut results = vec![0; contestants.len()];
    for _ in 0..bench.rounds {
        for (index, (_, command)) in contestants.iter_mut().enumerate() {
            costs[index].push(measure(command, &copy(bench, original)?)?);
            results[index] = disk_bytes(&work);
        }
    }
    println!("  the database: {}", format_size(disk_bytes(original)));
    let costs: Vec<Cost> = costs.iter().map(|rounds| typical(rounds)).collect();
    for (((name, _), cost), result) in contestants.iter().zip(&costs).zip(results) {
        println!("  {name}: {cost}, result {}", format_size(result));
    }
    for (ours, theirs) in [(0, 1), (2, 3), (0, 4)].into_iter().filter(|pair| pair.1 < costs.len()) {
        let ratio = costs[theirs].seconds / costs[ours].seconds;
        let figure = format!("{ratio:.2} times as fast as {}", contestants[theirs].0);
        verdict(&figure, "1.4", ratio >= 1.4);
    }
    Ok(())
}

fn budget(bench: &Bench) -> Result {
    let folder = copy(bench, &standard(bench))?;
    let cost = measure(&mut compact(&folder, &["--disk-budget=128mb"]), &folder)?;
    verdict(&cost.to_string(), "128 MB of extra disk", cost.extra_disk <= 128 * MB);
    Ok(())
}

fn resume(bench: &Bench) -> Result {
    let (original, mut ratios) = (standard(bench), Vec::new());
    for _ in 0..bench.rounds {
        let folder = copy(bench, &original)?;
        let whole = measure(&mut compact(&folder, &[]), &folder)?.written;
        let folder = copy(bench, &original)?;
        let killed = until_written(&mut compact(&folder, &[]), &folder, whole / 2)?.written;
        let resumed = measure(&mut compact(&folder, &[]), &folder)?.written;
        let [all, first, second] = [whole, killed, resumed].map(format_size);
        println!("  wrote {all} in one run, and {first} + {second} in two");
        ratios.push((killed + resumed) as f64 / whole as f64);
    }
    ratios.sort_by(f64::total_cmp);
    let ratio = ratios[ratios.len() / 2];
    verdict(&format!("{ratio:.2} times the bytes"), "1.10", ratio <= 1.1);
    Ok(())
}

fn memory(bench: &Bench) -> Result {
    let large = dataset::churned(bench, 21_000_000, 64 * MB)?;
    for original in [standard(bench), large, many_files(bench)?] {
        let folder = copy(bench, &original)?;
        let size = format_size(disk_bytes(&folder));
        let cost = measure(&mut compact(&folder, &["--verify"]), &folder)?;
        verdict(&format!("{size} with --verify: {cost}"), "512 MB", cost.memory < 512 * MB);
    }
    Ok(())
}

fn many_files(bench: &Bench) -> Result<PathBuf> {
    dataset::cached(bench, "many-files", |folder| {
        let mut options = dataset::options(8 * MB)?;
        options.set_target_file_size_base(8 << 10);
        options.set_max_open_files(500);
        options.set_disable_auto_compactions(true);
        let (db, mut random) = (DB::open(&options, folder)?, fastrand::Rng::with_seed(1));
        dataset::load(&db, 1_000_000, &mut random)?;
        dataset::compact_fully(&db);
        dataset::change(&db, 1_000_000, 100_000, &mut random)?;
        Ok(db.set_options(&[("target_file_size_base", "8388608")])?)
    })
}

fn inspect(bench: &Bench) -> Result {
    let folder = many_files(bench)?;
    let is_table = |entry: &std::fs::DirEntry| entry.path().extension() == Some("sst".as_ref());
    let files = std::fs::read_dir(&folder)?.flatten().filter(is_table).count();
    let run = |_| measure(dredge("inspect").arg(&folder), Path::new(""));
    let cost = typical(&(0..bench.rounds).map(run).collect::<Result<Vec<_>>>()?);
    let is_met = files >= 10_000 && cost.seconds < 2.0;
    verdict(&format!("{files} files in {:.2} s", cost.seconds), "2 s for 10,000", is_met);
    Ok(())
}
