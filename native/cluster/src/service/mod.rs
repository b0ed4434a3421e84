//! Answers clients. Every server does, coordinator or not.

mod access;
mod choosing;
mod copies;
mod evidence;
mod inspecting;
mod old_keys;
mod reading;
mod reporting;
mod scheduling;
mod steering;
mod submitting;

use std::time::{Duration, Instant};

use dredge_control::api::{Arguments, Command, Options, Response};
use dredge_control::records::SlotId;
use dredge_control::rules::admission::Steering;
use dredge_control::rules::overview::overview;
use dredge_core::{Error, Result};

use crate::fluss::Right;

pub use access::Service;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);
/// Work that can give a partial answer ends this much earlier.
const TIME_TO_REPLY: Duration = Duration::from_secs(3);

impl Service<'_> {
    /// A request that was `queued` past its timeout is dropped, since its client has given up.
    pub async fn answer(&self, command: Command, queued: Duration) -> Result<Response> {
        let timed_out = || {
            Error::unavailable(
                "The request timed out on the server. Check ZooKeeper and remote storage, then \
                 try again.",
            )
        };
        let time_left = REQUEST_TIMEOUT.checked_sub(queued).ok_or_else(timed_out)?;
        let deadline = Instant::now() + time_left.saturating_sub(TIME_TO_REPLY);
        tokio::time::timeout(time_left, self.dispatch(command, deadline))
            .await
            .map_err(|_| timed_out())?
    }

    async fn dispatch(&self, command: Command, deadline: Instant) -> Result<Response> {
        let _turn = self.context.permits.take(&command)?;
        // The client's last request may have gone to a server on another ZooKeeper node.
        self.zookeeper.sync().await?;
        let id = match command {
            Command::Compact(arguments) => self.submit(&arguments, deadline).await?,
            Command::Get { id } => self.permitted(Right::Describe, id).await?.id,
            Command::Cancel { id, abandon: false } => self.steer(id, Steering::Cancel).await?,
            Command::Cancel { id, abandon: true } => self.steer(id, Steering::Abandon).await?,
            Command::Pause { id } => self.steer(id, Steering::Pause).await?,
            Command::Resume { id } => self.steer(id, Steering::Resume).await?,
            Command::Set { id, options } => {
                let rate = Options::parse_change(options.as_deref().unwrap_or(""))?;
                self.steer(id, Steering::Rate(rate)).await?
            }
            Command::List => return Ok(Response::Operations { operations: self.list().await? }),
            Command::Schedule { name, mode, database, table, partition, options } => {
                let token = String::new();
                let arguments = Arguments { token, mode, database, table, partition, options };
                return self.add_schedule(name.as_deref(), &arguments).await;
            }
            Command::DropSchedule { name } => return self.drop_schedule(name.as_deref()).await,
            Command::Schedules => {
                return Ok(Response::Schedules { schedules: self.schedules().await? });
            }
            Command::Overview => {
                let (servers, operations, schedules) =
                    tokio::try_join!(self.servers(), self.list(), self.schedules())?;
                return Ok(Response::Overview {
                    overview: overview(servers, &operations, schedules),
                });
            }
            Command::Buckets { id, offset } => {
                return self.buckets(self.permitted(Right::Describe, id).await?, offset).await;
            }
            Command::Report { id, offset, totals } => {
                let operation = self.permitted(Right::Describe, id).await?;
                return self.report(operation, offset, totals.unwrap_or_default()).await;
            }
            Command::Inspect(arguments) => return self.inspect(&arguments, deadline).await,
            Command::Servers => return Ok(Response::Servers { servers: self.servers().await? }),
            Command::Hello => return Ok(Response::Greeting(self.context.greeting())),
            Command::Analyze { buckets, disk_budget, timeout_ms } => {
                let timeout = Duration::from_millis(timeout_ms).min(REQUEST_TIMEOUT);
                return self.analyze_own(buckets, disk_budget, Instant::now() + timeout).await;
            }
            Command::RequestSnapshots { buckets } => return self.request_snapshots(buckets).await,
            Command::FindUnusedFolders => return self.find_unused_folders().await,
            Command::FindCopies { buckets } => return self.find_copies(buckets).await,
            Command::ClearCopies { server, lane } => {
                return self.clear_copies(SlotId { server, lane }).await;
            }
        };
        Ok(Response::Operation(Box::new(self.status(&id).await?)))
    }
}
