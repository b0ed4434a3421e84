//! The embedded API's side of the bridge. `Compaction.java` is the other end.

use dredge_core::picker::{DEFAULT_DISK_BUDGET, Note, Report};
use dredge_core::units::{parse_duration, parse_rate_limit, parse_size};
use dredge_core::{Error, Mode, Result, quoted};
use dredge_engine::{
    ColumnFamily, FamilyLocation, Job, Limits, NoHost, RunContext, RunControl, options_file,
};
use dredge_format::options;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::handles::Handles;
use crate::host::JavaHost;
use crate::live::JavaColumnFamily;

const MAX_THREADS: i32 = 64;

static COMPACTIONS: Handles<Compaction> = Handles::new();

struct Compaction {
    job: Job,
    limits: Limits,
    control: RunControl,
    done: Mutex<Done>,
}

/// The column families so far.
struct Done {
    report: Report,
    names: Vec<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum EmbeddedRequest {
    Open(EmbeddedOptions),
    /// Compacts the column family that comes as the host.
    Run {
        id: u64,
    },
    Progress {
        id: u64,
    },
    Cancel {
        id: u64,
    },
    Close {
        id: u64,
    },
}

#[derive(Deserialize)]
pub struct EmbeddedOptions {
    mode: Mode,
    threads: Option<i32>,
    rate: Option<String>,
    disk_budget: Option<String>,
    max_wait: Option<String>,
}

pub fn answer(request: EmbeddedRequest, host: &JavaHost) -> Result<Value> {
    Ok(match request {
        EmbeddedRequest::Open(options) => json!(COMPACTIONS.insert(Compaction::new(options)?)),
        EmbeddedRequest::Run { id } => COMPACTIONS.get(id)?.run(host)?,
        EmbeddedRequest::Progress { id } => json!(COMPACTIONS.get(id)?.control.progress()),
        EmbeddedRequest::Cancel { id } => {
            COMPACTIONS.get(id)?.control.stop();
            Value::Null
        }
        EmbeddedRequest::Close { id } => {
            COMPACTIONS.remove(id);
            Value::Null
        }
    })
}

impl Compaction {
    fn new(
        EmbeddedOptions { mode, threads, rate, disk_budget, max_wait }: EmbeddedOptions,
    ) -> Result<Self> {
        let mut job = Job::new(mode);
        match threads {
            None => {}
            Some(threads @ 1..=MAX_THREADS) => job.threads = threads as usize,
            Some(threads) => {
                let message = format!("threads must be from 1 to {MAX_THREADS}, but is {threads}.");
                return Err(Error::invalid(message));
            }
        }
        if let Some(max_wait) = max_wait {
            job.max_wait = parse_duration("maxWait", &max_wait)?;
        }
        let rate = rate.map(|rate| parse_rate_limit("rate", &rate)).transpose()?.flatten();
        let disk_budget = disk_budget.map(|size| parse_size("diskBudget", &size)).transpose()?;
        let limits = Limits::new(rate, disk_budget.unwrap_or(DEFAULT_DISK_BUDGET));
        let done = Done { report: Report { mode, ..Report::default() }, names: Vec::new() };
        Ok(Self { job, limits, control: RunControl::default(), done: Mutex::new(done) })
    }

    fn run(&self, host: &JavaHost) -> Result<Value> {
        let Self { job, limits, control, .. } = self;
        let family = &JavaColumnFamily::new(host, job.threads)?;
        let context = RunContext { family, compactor: family, host: &NoHost, job, limits, control };
        let outcome = dredge_engine::run(&context)?;
        let FamilyLocation { folder, column_family } = family.location()?;
        let Done { report, names } = &mut *self.done.lock();
        report.add(outcome.report());
        names.push(column_family.0);

        let mut others = options::column_families(&options_file::load(&folder)?.1);
        others.retain(|name| !names.contains(name) && name != options::HIDDEN_FAMILY);
        let left_out: Vec<_> = others.iter().map(|name| String::from_utf8_lossy(name)).collect();
        let mut report = report.clone();
        // That would be taken as said of the whole database.
        report.notes.retain(|note| left_out.is_empty() || *note != Note::AlreadyClean);
        let mut text = format!("{}{report}", if outcome.finished { "" } else { "Cancelled " });
        if !left_out.is_empty() {
            let names: Vec<_> = left_out.iter().map(|name| quoted(name)).collect();
            text += &format!(
                "\n  These column families were left out: {}. Dredge.on(db, handles) takes them.",
                names.join(", ")
            );
        }
        let finished = outcome.finished;
        Ok(json!({ "finished": finished, "report": report, "left_out": left_out, "text": text }))
    }
}
