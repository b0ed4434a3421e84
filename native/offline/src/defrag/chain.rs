//! Checks a chain of checkpoints, and finds out which of them have an output already.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dredge_core::{Error, Result, quoted, shown};

use super::DefragRequest;
use super::lineage::{CheckpointId, Lineage};
use super::request::SCRATCH;
use crate::compact::Preparation;
use crate::folder::{Database, Locks, WORK_FOLDER};
use crate::record;

pub(super) const OTHER_SOURCE: &str = "was made from another checkpoint of that name";

pub(super) struct Link {
    pub name: String,
    pub input: PathBuf,
    pub output: PathBuf,
    /// Set once it has an output.
    pub lineage: Option<Lineage>,
}

impl Link {
    pub fn blame(&self, error: &Error) -> Error {
        Error::new(error.code, format!("Checkpoint {}: {error}", quoted(&self.name)))
    }

    /// Refuses what `dredge compact` refuses, and a WAL that cannot be read.
    pub fn prepare(&self, request: &DefragRequest) -> Result<Preparation> {
        let prepared = Preparation::of(&self.input, &request.for_base(), u64::MAX)?;
        let database = &prepared.database;
        if !request.prefix.is_empty() && prepared.with_kept_operands().next().is_some() {
            return Err(Error::unsupported(
                "It holds merge operands, and --prefix copies rows, which only their operator can \
                 make of them. Leave it out. Or, if that operator is RocksDB's own, add \
                 --trust-merge-operator.",
            ));
        }
        // A checkpoint has its own WALs, and gets an IDENTITY file only when it is opened.
        if let Some(path) = prepared.wal_outside().filter(|_| self.input.join("IDENTITY").exists())
        {
            return Err(Error::unsupported(format!(
                "Its WAL lies outside it, in {}, and the output would lack those writes. Give a \
                 checkpoint of it, or a copy made by dredge compact --output --wal-dir.",
                shown(path)
            )));
        }
        match &prepared.setup.unread_wal {
            Some(reason) if database.wal.bytes > 0 => Err(Error::unsupported(format!(
                "It has writes in a WAL, which Dredge cannot replay because {reason}. Have its \
                 owner flush before it takes a checkpoint."
            ))),
            _ => Ok(prepared),
        }
    }

    fn moment(&mut self, request: &DefragRequest) -> Result<CheckpointId> {
        if self.output.symlink_metadata().is_err() {
            Locks::check(&self.input)?;
            return CheckpointId::of(&self.prepare(request)?.database, usize::MAX);
        }
        let problem = match record::read::<Lineage>(&Lineage::path(&self.output)) {
            Ok(Some(lineage)) if lineage.prefix != request.prefix => {
                "was made with another --prefix".into()
            }
            Ok(Some(lineage)) if self.is_source_of(&lineage)? => {
                return Ok(self.lineage.insert(lineage).moment.clone());
            }
            Ok(Some(_)) => OTHER_SOURCE.into(),
            Ok(None) => "was not made by dredge defrag".into(),
            Err(problem) => format!("has a record that {problem}"),
        };
        Err(self.is_taken(&problem))
    }

    pub fn is_taken(&self, problem: &str) -> Error {
        Error::invalid(format!(
            "{} exists, and {problem}. Remove it, or name another --output.",
            shown(&self.output)
        ))
    }

    fn is_source_of(&self, lineage: &Lineage) -> Result<bool> {
        let database = Database::read(&self.input, None)?;
        // Its files may differ by now: opening it flushes and compacts.
        let files = if database.fingerprint() == lineage.input { 1 } else { usize::MAX };
        let now = CheckpointId::of(&database, files)?;
        Ok(now.last_sequence == lineage.moment.last_sequence
            && !now.is_of_other_database(&lineage.moment.database_ids))
    }
}

pub(super) fn admit(request: &DefragRequest, output: &Path) -> Result<Vec<Link>> {
    let mut chain: Vec<Link> = Vec::new();
    for path in &request.checkpoints {
        let link = link(path, output)?;
        if chain.iter().any(|earlier| earlier.output == link.output) {
            return Err(Error::invalid(format!(
                "Two checkpoints are named {}, and would have the same output. Give one of them \
                 through a symbolic link with another name.",
                quoted(&link.name)
            )));
        }
        chain.push(link);
    }
    let mut ids = BTreeSet::new();
    let mut previous = None;
    for link in &mut chain {
        let moment = link.moment(request).map_err(|error| link.blame(&error))?;
        let name = quoted(&link.name);
        if moment.is_of_other_database(&ids) {
            return Err(Error::invalid(format!(
                "The checkpoint {name} is of another database than those before it. Give each \
                 database's checkpoints a command of their own."
            )));
        }
        if let Some((earlier, _)) = previous.filter(|(_, last)| *last > moment.last_sequence) {
            return Err(Error::invalid(format!(
                "The checkpoint {name} is older than {earlier}, which comes before it. Give them \
                 from oldest to newest; a shell sorts 10 before 9."
            )));
        }
        previous = Some((name, moment.last_sequence));
        ids.extend(moment.database_ids);
    }
    Ok(chain)
}

fn link(path: &Path, output: &Path) -> Result<Link> {
    let input = Database::locate(path)?;
    let name = path.file_name().or(input.file_name()).unwrap_or_default();
    let target = output.join(name);
    let name = name.to_string_lossy().into_owned();
    let problem = if output.starts_with(&input) {
        "holds the output. Name an --output outside it"
    } else if input.starts_with(&target) {
        "lies where its own output would go. Name another --output"
    } else if name.ends_with(WORK_FOLDER) || input.starts_with(output.join(SCRATCH)) {
        "has a name that Dredge keeps for its temporary folders. Rename it"
    } else {
        return Ok(Link { name, input, output: target, lineage: None });
    };
    Err(Error::invalid(format!("The checkpoint {} {problem}.", shown(path))))
}
