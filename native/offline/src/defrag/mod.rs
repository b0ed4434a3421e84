//! `dredge defrag`: rewrites a chain of checkpoints so that they share files again.

mod build;
mod chain;
mod delta;
mod difference;
mod lineage;
mod request;
mod summary;

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use dredge_core::{Error, ErrorCode, Result};
use walkdir::WalkDir;

use crate::errors::Doing;
use crate::folder::{claim, disk};
use crate::{Supervision, WantedEngine};
use build::Builder;
use chain::Link;
use request::SCRATCH;

pub use request::DefragRequest;
pub use summary::{BaseReason, DefragSummary, DefragWork, Defragmented};

/// Refuses a bad chain before it writes anything.
pub fn defrag(request: &DefragRequest, supervision: Supervision) -> Result<DefragSummary> {
    if request.engine == WantedEngine::Native && !request.prefix.is_empty() {
        return Err(Error::invalid(
            "RocksDB writes the rows of a prefix one by one. Leave out --engine native.",
        ));
    }
    supervision.observer.begins("checking the chain", 0);
    let output = disk::real_path(&request.output)?;
    let busy = output.is_dir().then(|| claim(&output)).transpose()?;
    let mut chain = chain::admit(request, &output)?;
    fs::create_dir_all(&output).doing("create", &output)?;
    let _busy = busy.map_or_else(|| claim(&output), Ok)?;

    let scratch = output.join(SCRATCH);
    disk::remove(&scratch)?;
    let builder = Builder { request, scratch: &scratch, supervision };
    let worked = work_through(&mut chain, &builder);
    let cleaned = disk::remove(&scratch);
    let (checkpoints, stopped) = worked.and_then(|worked| cleaned.map(|()| worked))?;

    let done: Vec<&Link> = chain.iter().filter(|link| link.lineage.is_some()).collect();
    Ok(DefragSummary {
        stopped,
        checkpoints,
        remaining: chain.len() - done.len(),
        bytes_before: space(done.iter().map(|link| link.input.as_path()))?,
        bytes_after: space(done.iter().map(|link| link.output.as_path()))?,
    })
}

/// Also says whether it was stopped.
fn work_through(chain: &mut [Link], builder: &Builder) -> Result<(Vec<Defragmented>, bool)> {
    let mut results = Vec::new();
    let mut allowed = builder.request.limit;
    let mut stopped = false;
    let mut predecessor: Option<&Link> = None;
    for link in chain {
        let mut work = DefragWork::None;
        let outcome = match &link.lineage {
            _ if stopped => Ok(()),
            Some(lineage) => builder.confirm(link, lineage),
            None if allowed == 0 => Ok(()),
            None => {
                allowed -= 1;
                let built = builder.build(link, predecessor);
                built.map(|(lineage, done)| {
                    link.lineage = Some(lineage);
                    work = done;
                })
            }
        };
        match outcome {
            Err(error) if error.code == ErrorCode::Interrupted => stopped = true,
            other => other.map_err(|error| link.blame(&error))?,
        }
        if let Some(lineage) = &link.lineage {
            results.push(Defragmented { name: link.name.clone(), rows: lineage.rows(), work });
        }
        predecessor = Some(link);
    }
    Ok((results, stopped))
}

fn space<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<u64> {
    let mut seen = HashSet::new();
    let mut bytes = 0;
    for folder in folders {
        for entry in WalkDir::new(folder) {
            let metadata = entry.and_then(|entry| entry.metadata()).doing("list", folder)?;
            if metadata.is_file() && seen.insert((metadata.dev(), metadata.ino())) {
                bytes += metadata.len();
            }
        }
    }
    Ok(bytes)
}
