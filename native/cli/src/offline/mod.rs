//! The commands for folders that no program has open.

pub mod compact;
pub mod defrag;
mod display;
pub mod inspect;
mod results;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use dredge_core::{Error, Result};
use dredge_offline::{Overrides, Search, WantedEngine, Warning, databases_under, real_path};

use crate::terminal::escaped;

#[derive(Args)]
struct Folders {
    /// A database's folder: the one that holds CURRENT
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Take every database at or under each DIR
    #[arg(short, long)]
    recursive: bool,
}

/// A database, and the folder on the command line that led to it.
struct Found {
    root: PathBuf,
    path: PathBuf,
    real: PathBuf,
}

impl Folders {
    /// A database that is named twice counts once. Also says what was skipped.
    fn find(&self) -> Result<(Vec<Found>, Vec<Error>)> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut skipped = Vec::new();
        for root in &self.folders {
            let search = match self.recursive {
                true => databases_under(root)?,
                false => Search { databases: vec![root.clone()], skipped: Vec::new() },
            };
            skipped.extend(search.skipped);
            for path in search.databases {
                let real = real_path(&path).unwrap_or_else(|_| path.clone());
                if seen.insert(real.clone()) {
                    found.push(Found { root: root.clone(), path, real });
                }
            }
        }
        Ok((found, skipped))
    }
}

#[derive(Args)]
struct Trust {
    /// Merge operands with RocksDB's own operator of the name in the OPTIONS file
    #[arg(long)]
    trust_merge_operator: bool,
    /// Go on despite this unknown option or file property; may be given several times
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    ignore_option: Vec<String>,
}

impl Trust {
    fn overrides(&self) -> Overrides {
        let ignored = self.ignore_option.clone();
        Overrides {
            trusts_merge_operator: self.trust_merge_operator,
            ignored,
            is_checkpoint: false,
        }
    }
}

#[derive(Args)]
struct EngineArgs {
    /// native is Dredge's own fast merge, and refuses what it does not understand; auto leaves that
    /// to rocksdb
    #[arg(long, value_name = "auto|native|rocksdb", default_value = "auto")]
    engine: WantedEngine,
    /// How many threads may work at once [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl EngineArgs {
    fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or_else(cores, usize::from)
    }
}

fn shown(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}

fn note_lines(notes: &[Warning]) -> impl Iterator<Item = String> {
    notes.iter().map(|note| format!("Note: {}", note.message))
}

/// The lines under a heading.
fn indented(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<String> = lines.into_iter().collect();
    let all = lines.iter().flat_map(|text| text.lines());
    all.map(|line| format!("\n  {line}")).collect()
}
