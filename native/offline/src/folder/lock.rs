//! The locks by which programs claim a database: RocksDB's, Kafka Streams' and our own.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use dredge_core::{Error, ErrorCode, Result, shown};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, fcntl_getlk};

use super::disk;
use super::disk::Ownership;
use crate::errors::Doing;

/// Keeps the owner out until dropped. These locks belong to the process, and closing any other
/// handle on their files would release them too.
pub(crate) struct Locks {
    held: Vec<File>,
    created: Option<PathBuf>,
}

impl Locks {
    /// Takes nothing, and fails if the database is in use.
    pub fn check(folder: &Path) -> Result<()> {
        for path in paths(folder) {
            let Some(file) = open(&path, false)? else { continue };
            let wanted = Flock::from(FlockType::WriteLock);
            if let Some(holder) = fcntl_getlk(&file, &wanted).doing("test the lock", &path)? {
                return Err(in_use(&path, holder.pid.map(|pid| pid.as_raw_nonzero().get())));
            }
        }
        Ok(())
    }

    /// Writes nothing, so a folder without a LOCK file stays unlocked.
    pub fn for_reading(folder: &Path) -> Result<Self> {
        let mut locks = Self { held: Vec::new(), created: None };
        paths(folder).iter().try_for_each(|path| locks.take(path, false))?;
        Ok(locks)
    }

    pub fn for_writing(folder: &Path, ownership: Ownership) -> Result<Self> {
        let mut locks = Self { held: Vec::new(), created: None };
        let own = folder.join("LOCK");
        for path in paths(folder) {
            let is_new = path == own && !own.exists() && ownership.create(&own).map(|_| true)?;
            // Several of Dredge's runs may share Kafka Streams' locks, each in a store of its own.
            locks.take(&path, path == own)?;
            locks.created = is_new.then_some(path);
        }
        Ok(locks)
    }

    fn take(&mut self, path: &Path, exclusive: bool) -> Result<()> {
        let Some(file) = open(path, exclusive)? else { return Ok(()) };
        let operation = match exclusive {
            true => FlockOperation::NonBlockingLockExclusive,
            false => FlockOperation::NonBlockingLockShared,
        };
        match fcntl_lock(&file, operation) {
            Err(Errno::AGAIN | Errno::ACCESS) => return Err(in_use(path, None)),
            other => other.doing("lock", path)?,
        }
        self.held.push(file);
        Ok(())
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        if let Some(path) = &self.created {
            drop(disk::remove(path));
        }
    }
}

/// Keeps other runs of Dredge out of `folder` while the result is open.
pub(crate) fn claim(folder: &Path) -> Result<File> {
    let handle = File::open(folder).doing("open", folder)?;
    match handle.try_lock() {
        Ok(()) => Ok(handle),
        Err(TryLockError::Error(e)) => Err(e).doing("lock", folder),
        Err(TryLockError::WouldBlock) => Err(Error::new(
            ErrorCode::OperationActive,
            format!("Another dredge is at work in {}. Wait until it ends.", shown(folder)),
        )),
    }
}

/// Kafka Streams keeps stores under `APPLICATION/[TOPOLOGY/]0_0/`. It locks the application's
/// folder, and before version 2.8 the task's.
fn paths(folder: &Path) -> Vec<PathBuf> {
    let is_task = |path: &Path| {
        let name = path.file_name().and_then(|name| name.to_str()?.split_once('_'));
        path.ends_with("global")
            || name.is_some_and(|(a, b)| a.parse::<u32>().is_ok() && b.parse::<u32>().is_ok())
    };
    let task = folder.ancestors().skip(1).take(2).find(|path| is_task(path));
    let streams = task.into_iter().flat_map(|task| task.ancestors().take(3));
    streams.map(|folder| folder.join(".lock")).chain([folder.join("LOCK")]).collect()
}

fn open(path: &Path, write: bool) -> Result<Option<File>> {
    match File::options().read(true).write(write).open(path) {
        Err(e) if e.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).doing("open", path),
    }
}

fn in_use(lock: &Path, process: Option<i32>) -> Error {
    let holder = process.map_or("another process".into(), |id| format!("process {id}"));
    let whose = if lock.ends_with(".lock") { "Kafka Streams' lock" } else { "the lock" };
    Error::new(
        ErrorCode::InUse,
        format!(
            "The database is in use: {holder} holds {whose} {}. Stop that program, or compact from \
             inside it with Dredge's embedded API. For a running Fluss, use dredge cluster.",
            shown(lock)
        ),
    )
}
