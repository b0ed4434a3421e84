//! Shares out the request threads. Requests that can wait for remote storage or for other servers
//! never take them all, so `cancel` and `get` always find one.

use dredge_control::api::Command;
use dredge_core::{Error, ErrorCode, Result};
use tokio::sync::{Semaphore, SemaphorePermit};

// `Requests.java` has 8 threads for clients, which the first three share, and 8 for other servers.
const ON_STORAGE: usize = 4;
const ON_SERVERS: usize = 2;
const ON_A_PAUSE: usize = 1;
const ON_BUCKETS: usize = 6;

pub struct RequestPermits {
    storage: Semaphore,
    servers: Semaphore,
    pause: Semaphore,
    buckets: Semaphore,
}

impl Default for RequestPermits {
    fn default() -> Self {
        Self {
            storage: Semaphore::new(ON_STORAGE),
            servers: Semaphore::new(ON_SERVERS),
            pause: Semaphore::new(ON_A_PAUSE),
            buckets: Semaphore::new(ON_BUCKETS),
        }
    }
}

impl RequestPermits {
    /// `None` for a request that needs only ZooKeeper.
    pub fn take(&self, command: &Command) -> Result<Option<SemaphorePermit<'_>>> {
        let (permits, waits_for) = match command {
            Command::Compact(_) | Command::Buckets { .. } | Command::Report { .. } => {
                (&self.storage, "remote storage")
            }
            Command::Inspect(_) | Command::Servers | Command::Overview => {
                (&self.servers, "other servers")
            }
            Command::Analyze { .. }
            | Command::RequestSnapshots { .. }
            | Command::FindUnusedFolders
            | Command::FindCopies { .. }
            | Command::ClearCopies { .. } => (&self.buckets, "its buckets"),
            Command::List
            | Command::Get { .. }
            | Command::Cancel { .. }
            | Command::Pause { .. }
            | Command::Resume { .. }
            | Command::Set { .. }
            | Command::Schedule { .. }
            | Command::Schedules
            | Command::DropSchedule { .. }
            | Command::Hello => return Ok(None),
        };
        permits.try_acquire().map(Some).map_err(|_| {
            let message =
                format!("The server is busy with requests that wait for {waits_for}. Try again.");
            Error::new(ErrorCode::Overloaded, message)
        })
    }

    /// Without this turn a pause is answered at once, before it has taken effect.
    pub fn take_to_await_pause(&self) -> Option<SemaphorePermit<'_>> {
        self.pause.try_acquire().ok()
    }
}
