//! `dredge inspect`.

use dredge_core::picker::LsmAnalysis;
use dredge_core::units::format_size;
use dredge_core::{Mode, Result, quoted};
use dredge_offline::{FamilyInspection, Inspection, Space, inspect};

use super::results::DatabaseResults;
use super::{Folders, indented, note_lines};
use crate::exit::Exit;
use crate::table::TextTable;
use crate::terminal::Terminal;

const BAR_WIDTH: f64 = 30.0;

#[derive(clap::Args)]
#[command(after_help = "\
It changes nothing, and works on read-only media.

Examples:
  dredge inspect /data/fluss/shop/orders-7/kv-0/db
  dredge inspect --recursive /var/lib/kafka-streams --json")]
pub struct InspectArgs {
    #[command(flatten)]
    folders: Folders,
}

pub fn run(args: &InspectArgs, terminal: &Terminal) -> Result<Exit> {
    let (databases, skipped) = args.folders.find()?;
    let mut results = DatabaseResults::new(terminal, skipped);
    for found in databases {
        results.add(&found.path, inspect(&found.path), describe)?;
    }
    results.finish()
}

fn describe(database: &Inspection) -> String {
    let version = crate::terminal::escaped(&database.rocksdb_version);
    let wal = format_size(database.wal_bytes);
    let families = database.column_families.iter().map(describe_family);
    let refusal = database.refusal.iter().map(|error| format!("Cannot be compacted: {error}"));
    let lines = [describe_space(&database.space)]
        .into_iter()
        .chain(families)
        .chain(refusal)
        .chain(note_lines(&database.notes));
    format!(": written by RocksDB {version}, {wal} in the WAL{}", indented(lines))
}

fn describe_space(space: &Space) -> String {
    let parts = [
        (space.live_sst, "live SST files"),
        (space.live_blobs, "live blobs"),
        (space.blob_garbage, "garbage in blob files"),
        (space.wals, "WALs"),
        (space.archived_wals, "archived WALs"),
        (space.unlisted, "unlisted files"),
        (space.manifest, "MANIFEST"),
        (space.logs, "logs"),
        (space.others, "other files"),
    ];
    let parts = parts.into_iter().filter(|(bytes, _)| *bytes > 0);
    let lines = parts.map(|(bytes, name)| format!("{:>9}  {name}", format_size(bytes)));
    format!("The folder holds {}:{}", format_size(space.total), indented(lines))
}

fn describe_family(family: &FamilyInspection) -> String {
    let name = quoted(&family.name);
    if family.levels.is_empty() && family.refusal.is_none() {
        return format!("Column family {name}: no files");
    }
    let bytes = family.levels.iter().map(|level| level.bytes).fold(0, u64::saturating_add);
    let blobs = match family.blob_bytes {
        0 => String::new(),
        bytes => format!(", and {} in blob files", format_size(bytes)),
    };
    let layouts = family.layouts.iter().map(|found| {
        let stale = if found.stale { "stale " } else { "" };
        let size = format_size(found.bytes);
        format!("{size} in {} {stale}file(s): {}", found.files, found.layout)
    });
    let verdict = match (&family.refusal, &family.analysis) {
        (Some(error), _) => Some(format!("Cannot be compacted: {error}")),
        (None, analysis) => analysis.as_ref().map(|analysis| advise(analysis, family.advice)),
    };
    let lines = [draw_levels(family)].into_iter().chain(layouts).chain(verdict);
    format!("Column family {name}: {}{blobs}{}", format_size(bytes), indented(lines))
}

fn draw_levels(family: &FamilyInspection) -> String {
    let largest = family.levels.iter().map(|level| level.bytes).max().unwrap_or(0).max(1);
    let count = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
    let mut table = TextTable::new(&["LEVEL", ">FILES", ">SIZE", ">ENTRIES", ">TOMBSTONES", ""]);
    for level in &family.levels {
        let ranges = level.range_deletions.filter(|ranges| *ranges > 0);
        let ranges = ranges.map(|ranges| format!("({ranges} of ranges) ")).unwrap_or_default();
        table.row([
            format!("L{}", level.level),
            level.files.to_string(),
            format_size(level.bytes),
            count(level.entries),
            ranges + &count(level.tombstones),
            "#".repeat((level.bytes as f64 / largest as f64 * BAR_WIDTH).ceil() as usize),
        ]);
    }
    table.to_string()
}

fn advise(analysis: &LsmAnalysis, advice: Option<Mode>) -> String {
    let Some(mode) = advice else {
        return "Advice: none. The files show little to gain, though they cannot show rows that \
                were overwritten."
            .into();
    };
    let estimate = analysis.estimate(mode);
    let gain = match mode {
        Mode::Reclaim => format!("free about {}", format_size(estimate.bytes_freed)),
        Mode::Optimize => format!("merge {} tiny files", analysis.tiny_files),
        Mode::Migrate => format!("renew {} stale files", analysis.stats.stale_files),
    };
    let mode = mode.to_string().to_lowercase();
    let written = format_size(estimate.bytes_written);
    format!("Advice: dredge compact --mode {mode} would {gain}, and write about {written}.")
}
