//! The benchmarks of the `dredge` command. `docs/benchmarks.md` has the method and the figures.

mod compact;
mod dataset;
mod defrag;
mod measure;
mod speed;

use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "Usage: ./dev bench offline [--rounds N] [SECTION]...
         lz4, zstd, few, first, migrate, scale, budget, resume, memory or inspect
       ./dev bench defrag [--rounds N]";

struct Bench {
    /// Keeps the datasets from one run to the next.
    cache: PathBuf,
    rounds: usize,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let Err(error) = run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

fn run(arguments: &[&str]) -> Result {
    let (name, cache, rounds, sections) = match arguments {
        ["compact-range", folder, threads, file_bytes, options @ ..] => {
            let options =
                dataset::options(file_bytes.parse()?)?.get_options_from_string(options.concat())?;
            return dataset::compact_range(Path::new(folder), options, threads.parse()?);
        }
        [name, cache, "--rounds", rounds, rest @ ..] => (name, cache, rounds.parse()?, rest),
        [name, cache, rest @ ..] => (name, cache, 3, rest),
        _ => return Err(USAGE.into()),
    };
    let bench = Bench { cache: cache.into(), rounds };
    std::fs::create_dir_all(&bench.cache)?;
    match *name {
        "offline" if rounds > 0 => compact::run(&bench, sections),
        "defrag" if rounds > 0 && sections.is_empty() => defrag::run(&bench),
        _ => Err(USAGE.into()),
    }
}

fn dredge(subcommand: &str) -> Command {
    let mut command = Command::new("dist/dredge");
    command.arg(subcommand);
    command
}

/// The rival: the `rocksdb` crate's own call, in a process of its own.
/// A further argument can hold options.
fn compact_range(folder: &Path, threads: usize, file_bytes: u64) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("compact-range").arg(folder).args([threads.to_string(), file_bytes.to_string()]);
    Ok(command)
}

fn verdict(figure: &str, target: &str, is_met: bool) {
    println!("  {figure}; target {target}: {}", if is_met { "met" } else { "MISSED" });
}
