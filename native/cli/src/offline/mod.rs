//! The commands for folders that no program has open.

pub mod compact;
mod display;
pub mod inspect;
mod outcomes;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use dredge_core::Result;
use dredge_core::units::{parse_rate, parse_size};
use dredge_offline::{Remark, databases_under, real_path};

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
    /// A database that is named twice counts once.
    fn find(&self) -> Result<Vec<Found>> {
        let mut found: Vec<Found> = Vec::new();
        for root in &self.folders {
            for path in if self.recursive { databases_under(root)? } else { vec![root.clone()] } {
                let real = real_path(&path).unwrap_or_else(|_| path.clone());
                if found.iter().all(|earlier| earlier.real != real) {
                    found.push(Found { root: root.clone(), path, real });
                }
            }
        }
        Ok(found)
    }
}

#[derive(Args)]
struct Resources {
    /// How many steps may run at once [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The most bytes to read and write in a second, such as 50mb
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_rate("It", text))]
    rate: Option<u64>,
    /// The most extra disk that steps may take
    #[arg(long, value_name = "SIZE", default_value = "1gb")]
    #[arg(value_parser = |text: &str| parse_size("It", text))]
    disk_budget: u64,
}

fn threads(asked: Option<u16>) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    asked.map_or_else(cores, usize::from)
}

fn shown(path: &Path) -> String {
    escaped(&path.to_string_lossy())
}

fn note_lines(notes: &[Remark]) -> impl Iterator<Item = String> {
    notes.iter().map(|note| format!("Note: {}", note.message))
}

/// The lines under a heading.
fn indented(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<String> = lines.into_iter().collect();
    let all = lines.iter().flat_map(|text| text.lines());
    all.map(|line| format!("\n  {line}")).collect()
}
