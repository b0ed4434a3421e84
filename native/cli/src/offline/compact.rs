//! `dredge compact`.

use std::path::{Path, PathBuf};

use dredge_core::units::{format_size, parse_rate_limit, parse_size};
use dredge_core::{Error, Mode, Result, quoted};
use dredge_engine::Limits;
use dredge_offline::{
    CompactRequest, DryRun, OptionChange, OutputFolder, Summary, compact, dry_run, real_path,
};

use super::display::{BAR, supervise};
use super::results::DatabaseResults;
use super::{EngineArgs, Folders, Found, Trust, indented, note_lines};
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::table::TextTable;
use crate::terminal::Terminal;

/// Clap would take a nested `Option` for a flag whose value may be left out.
type RateLimit = Option<u64>;

#[derive(clap::Args)]
#[command(after_help = "\
The program that wrote the database finds the same rows, options and file layout afterwards, or \
Dredge refuses before it changes anything. After a crash or Ctrl-C, the same command goes on.

Examples:
  dredge compact /data/db --dry-run
  dredge compact /data/db --verify --disk-budget 500mb
  dredge compact /mnt/snapshot --output /data/compacted
  dredge compact --recursive /var/lib/kafka-streams
  dredge compact /data/db --mode migrate --set compression=zstd

For the tables of a Fluss cluster, use dredge cluster compact.")]
pub struct CompactArgs {
    #[command(flatten)]
    folders: Folders,
    /// optimize merges the levels, reclaim also drops every dead row, and migrate rewrites the
    /// files that differ from the options
    #[arg(long, default_value = "reclaim")]
    mode: Mode,
    /// Only this column family; may be given several times [default: all]
    #[arg(long, value_name = "NAME")]
    column_family: Vec<String>,
    /// Show the estimates, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write a compacted copy to this new folder, and leave the source untouched
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// First change an option in the OPTIONS file; may be given several times
    #[arg(long, value_name = "OPTION=VALUE")]
    set: Vec<OptionChange>,
    /// Compare a digest of all rows before and after
    #[arg(long)]
    verify: bool,
    /// Ignore the progress of an earlier run
    #[arg(long)]
    no_resume: bool,
    /// Take in the writes in this folder's WALs, which lies outside the database
    #[arg(long, value_name = "DIR")]
    wal_dir: Option<PathBuf>,
    /// Also remove old LOG and OPTIONS files
    #[arg(long)]
    tidy: bool,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    work: EngineArgs,
    /// The most bytes to read and write in a second, such as 50mb
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_rate_limit("It", text))]
    rate: Option<RateLimit>,
    /// The most extra disk that steps may take
    #[arg(long, value_name = "SIZE", default_value = "1gb")]
    #[arg(value_parser = |text: &str| parse_size("It", text))]
    disk_budget: u64,
}

pub fn run(args: &CompactArgs, terminal: &Terminal) -> Result<Exit> {
    let (databases, skipped) = args.folders.find()?;
    if args.wal_dir.is_some() && databases.len() > 1 {
        return Err(Error::invalid("--wal-dir belongs to one database. Name only that one."));
    }
    let request = CompactRequest {
        mode: args.mode,
        column_families: args.column_family.clone(),
        changes: args.set.clone(),
        engine: args.work.engine,
        threads: args.work.threads(),
        verify: args.verify,
        resume: !args.no_resume,
        wal_dir: args.wal_dir.as_deref().map(real_path).transpose()?,
        overrides: args.trust.overrides(),
        tidy: args.tidy,
    };
    let others: Vec<PathBuf> = databases.iter().map(|found| found.real.clone()).collect();
    let targets = targets(args, &databases)?;
    let outputs = targets
        .iter()
        .map(|target| target.as_deref().map(|folder| OutputFolder { folder, others: &others }));
    let jobs = databases.iter().map(|found| found.path.as_path()).zip(outputs);
    if !args.dry_run {
        let limits = Limits::new(args.rate.flatten(), args.disk_budget);
        return compact_all(
            jobs,
            &request,
            &limits,
            DatabaseResults::new(terminal, skipped),
            terminal,
        );
    }
    let mut results = DatabaseResults::new(terminal, skipped);
    for (path, output) in jobs {
        let plan = dry_run(path, output.as_ref(), &request, args.disk_budget);
        results.add(path, plan, describe_plan)?;
    }
    results.finish()
}

/// Under `--output`, each database keeps its place below its DIR, and several DIRs their names.
fn targets(args: &CompactArgs, databases: &[Found]) -> Result<Vec<Option<PathBuf>>> {
    let Some(output) = &args.output else { return Ok(vec![None; databases.len()]) };
    let mut targets: Vec<Option<PathBuf>> = Vec::new();
    for Found { root, path, .. } in databases {
        let mut target = output.clone();
        let real_root = real_path(root)?;
        if real_path(output)?.starts_with(&real_root) {
            return Err(Error::invalid("--output lies inside a DIR. Name a folder outside it."));
        }
        target.extend(real_root.file_name().filter(|_| args.folders.folders.len() > 1));
        target.extend(path.strip_prefix(root).into_iter().flatten());
        if targets.iter().flatten().any(|earlier| *earlier == target) {
            return Err(Error::invalid(format!(
                "Two databases would both be written to {}. Give each a command of its own.",
                dredge_core::shown(&target)
            )));
        }
        targets.push(Some(target));
    }
    Ok(targets)
}

fn compact_all<'a>(
    jobs: impl Iterator<Item = (&'a Path, Option<OutputFolder<'a>>)>,
    request: &CompactRequest,
    limits: &Limits,
    mut results: DatabaseResults<Summary>,
    terminal: &Terminal,
) -> Result<Exit> {
    let interrupt = Interrupt::watch()?;
    let mut is_cut_short = false;
    for (path, output) in jobs {
        is_cut_short |= interrupt.is_set();
        if !is_cut_short {
            let summary = supervise(terminal, BAR, limits, &|| interrupt.is_set(), |supervision| {
                compact(path, output.as_ref(), request, supervision)
            });
            is_cut_short = summary.as_ref().is_ok_and(|summary| !summary.finished);
            results.add(path, summary, describe_summary)?;
        }
    }
    let done: Vec<&Summary> = results.successes().filter(|summary| summary.finished).collect();
    if done.len() > 1 && !terminal.is_json() {
        let sum = |bytes: fn(&&Summary) -> u64| format_size(done.iter().map(bytes).sum());
        let before = sum(|s| s.bytes_before);
        let after = sum(|s| s.bytes_after);
        terminal.print(&format!("{} databases: {before} -> {after}", done.len()))?;
    }
    results.finish().map(|exit| if is_cut_short { Exit::Interrupted } else { exit })
}

fn describe_summary(summary: &Summary) -> String {
    let [before, after] = [summary.bytes_before, summary.bytes_after].map(format_size);
    let holds_rows = |family: &&dredge_offline::FamilyReport| family.report.before.files > 0;
    let families = summary.column_families.iter().filter(holds_rows);
    let families = families.map(|family| {
        format!("{}, {}\n  By {}.", quoted(&family.name), family.report, family.engine)
    });
    let verified = summary.verified_rows.map(|rows| {
        let gaps = indented(summary.not_verified.iter().map(|gap| format!("Not compared: {gap}.")));
        format!("Verified: the same {rows} rows as before, in a scan by Dredge's RocksDB.{gaps}")
    });
    let stopped =
        (!summary.finished).then(|| "Stopped. The same command goes on from here.".into());
    let lines = families.chain(verified).chain(note_lines(&summary.notes)).chain(stopped);
    format!(": {before} -> {after}{}", indented(lines))
}

fn describe_plan(plan: &DryRun) -> String {
    let mut table =
        TextTable::new(&["COLUMN FAMILY", ">SIZE", ">READS", ">WRITES", ">FREES", ">EXTRA DISK"]);
    for family in &plan.column_families {
        let estimate = family.estimate;
        let sizes = [
            family.live_bytes,
            estimate.bytes_rewritten,
            estimate.bytes_written,
            estimate.bytes_freed,
            estimate.peak_disk_bytes,
        ];
        table.row([family.name.clone()].into_iter().chain(sizes.map(format_size)));
    }
    let wal = (plan.wal_bytes > 0)
        .then(|| format!("These leave out {} in the WAL.", format_size(plan.wal_bytes)));
    let holding_rows = plan.column_families.iter().filter(|family| family.live_bytes > 0);
    let engines = holding_rows.map(|own| format!("{} goes to {}.", quoted(&own.name), own.engine));
    let lines =
        [table.to_string()].into_iter().chain(engines).chain(wal).chain(note_lines(&plan.notes));
    format!(": estimates for {}; nothing was changed{}", plan.mode, indented(lines))
}
