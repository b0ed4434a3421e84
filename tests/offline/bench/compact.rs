//! `./dev bench offline`.

use std::path::{Path, PathBuf};
use std::process::Command;

use dredge_core::units::format_size;
use rocksdb::DB;

use crate::dataset::{Values, copy};
use crate::measure::{disk_bytes, measure, typical, until_written};
use crate::{Bench, Result, USAGE, dataset, dredge, speed, verdict};

const MB: u64 = 1 << 20;

type Section = fn(&Bench) -> Result;

pub fn run(bench: &Bench, wanted: &[&str]) -> Result {
    let sections: [(&str, Section); 10] = [
        ("lz4", |bench| speed::LZ4.run(bench)),
        ("zstd", |bench| speed::ZSTD.run(bench)),
        ("few", |bench| speed::FEW.run(bench)),
        ("first", |bench| speed::FIRST.run(bench)),
        ("migrate", |bench| speed::MIGRATE.run(bench)),
        ("scale", speed::scale),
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

fn standard(bench: &Bench) -> Result<PathBuf> {
    speed::LZ4.folder(bench, Values::HalfRandom)
}

fn compact(folder: &Path, flags: &[&str]) -> Command {
    let mut command = dredge("compact");
    command.arg(folder).args(flags);
    command
}

fn budget(bench: &Bench) -> Result {
    let folder = copy(bench, &standard(bench)?)?;
    let cost = measure(&mut compact(&folder, &["--disk-budget=256mb"]), &folder)?;
    verdict(&cost.to_string(), "256 MB of extra disk", cost.extra_disk <= 256 * MB);
    Ok(())
}

fn resume(bench: &Bench) -> Result {
    let (original, mut ratios) = (standard(bench)?, Vec::new());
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
    for original in [standard(bench)?, many_files(bench)?] {
        let folder = copy(bench, &original)?;
        let size = format_size(disk_bytes(&folder));
        let cost = measure(&mut compact(&folder, &["--verify"]), &folder)?;
        verdict(&format!("{size} with --verify: {cost}"), "256 MB", cost.memory <= 256 * MB);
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
        dataset::load(&db, 1_000_000, Values::HalfRandom, &mut random)?;
        dataset::compact_fully(&db);
        dataset::change(&db, 1_000_000, 100_000, Values::HalfRandom, &mut random)?;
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
