//! `dredge defrag`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use dredge_core::units::{format_size, parse_duration};
use dredge_core::{Error, Result};
use dredge_engine::Limits;
use dredge_offline::{BaseReason, DefragRequest, DefragSummary, DefragWork, defrag};

use super::display::{ACTIVITY, supervise};
use super::{EngineArgs, Trust};
use crate::exit::Exit;
use crate::interrupt::Interrupt;
use crate::table::TextTable;
use crate::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "\
Each output has exactly the rows of its checkpoint. The first is fully compacted, and each later \
one is its predecessor's files, hard-linked, plus the difference. The checkpoints are only read. \
With a longer chain, the same command does only the new ones.

Examples:
  dredge defrag snapshots/monday snapshots/tuesday --output small
  dredge defrag snapshots/* --output small --limit 5 --timeout 1h
  dredge defrag snapshots/* --output tenant-7 --prefix /tenant-7/")]
pub struct DefragArgs {
    /// RocksDB checkpoints of one database, from oldest to newest
    #[arg(value_name = "CHECKPOINT", required = true)]
    checkpoints: Vec<PathBuf>,
    /// Each checkpoint is written to DIR/<its name>
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// Keep only the keys that start with this, in every column family
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    prefix: Option<OsString>,
    /// The same, for a prefix that is not text
    #[arg(long, value_name = "HEX", conflicts_with = "prefix")]
    prefix_hex: Option<String>,
    /// Write at most this many checkpoints
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Stop after this long, such as 1h; a checkpoint that is half done is dropped
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_duration("It", text))]
    timeout: Option<Duration>,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    work: EngineArgs,
}

pub fn run(args: DefragArgs, terminal: &Terminal) -> Result<Exit> {
    let start = Instant::now();
    let interrupt = Interrupt::watch()?;
    let decoded = args.prefix_hex.map(hex::decode).transpose().map_err(|_| {
        Error::invalid("--prefix-hex takes two hexadecimal digits for each byte, such as 00ff.")
    })?;
    let prefix = args.prefix.map(OsString::into_vec).or(decoded);
    if prefix.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::invalid("The prefix is empty. To keep every key, leave it out."));
    }
    let request = DefragRequest {
        checkpoints: args.checkpoints,
        output: args.output,
        prefix: prefix.unwrap_or_default(),
        limit: args.limit.map_or(usize::MAX, |limit| limit as usize),
        engine: args.work.engine,
        threads: args.work.threads(),
        overrides: args.trust.overrides(),
    };
    let is_late = || args.timeout.is_some_and(|timeout| start.elapsed() >= timeout);
    // A base takes its whole size anyway, so only the free disk limits its steps.
    let limits = Limits::new(None, u64::MAX);
    let must_stop = || interrupt.is_set() || is_late();
    let summary = supervise(terminal, ACTIVITY, &limits, &must_stop, |s| defrag(&request, s))?;
    terminal.show(&summary, || describe(&summary))?;
    let most_rows = summary.checkpoints.iter().map(|checkpoint| checkpoint.rows).max();
    if !request.prefix.is_empty() && most_rows == Some(0) {
        terminal.note("No key has this prefix, so the outputs are empty. Check its spelling.");
    }
    Ok(match summary.stopped {
        false => Exit::Done,
        true if interrupt.is_set() => Exit::Interrupted,
        true => Exit::Unfinished,
    })
}

fn describe(summary: &DefragSummary) -> String {
    let mut table = TextTable::new(&["CHECKPOINT", ">ROWS", ">NEW FILES", ""]);
    for checkpoint in &summary.checkpoints {
        let (bytes, what) = match &checkpoint.work {
            DefragWork::None => (0, "done before".into()),
            DefragWork::Base { because, bytes, engine } => {
                (*bytes, format!("{}; by {engine}", explain(*because)))
            }
            DefragWork::Difference { puts, deletes, bytes, .. } => {
                (*bytes, format!("{puts} puts and {deletes} deletes"))
            }
        };
        table.row([checkpoint.name.clone(), checkpoint.rows.to_string(), format_size(bytes), what]);
    }
    let [before, after] = [summary.bytes_before, summary.bytes_after].map(format_size);
    let rest = match summary.remaining {
        0 => String::new(),
        count => format!("\n{count} more to do. The same command goes on with them."),
    };
    format!("{table}\n{before} -> {after}, counting a hard-linked file once.{rest}")
}

fn explain(reason: BaseReason) -> &'static str {
    match reason {
        BaseReason::First => "a base",
        BaseReason::LargeDifference => "a new base: the difference was large",
        BaseReason::ManyDifferences => "a new base: many differences had piled up",
        BaseReason::OptionsChanged => "a new base: the options or the version changed",
        BaseReason::PredecessorChanged => "a new base: the output before it has been written to",
        BaseReason::MergeOperands => "a new base: its merge operands are kept as they are",
    }
}
