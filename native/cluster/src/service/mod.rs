//! Answers clients. Every server does, coordinator or not.

mod inspecting;
mod reading;
mod reporting;
mod steering;
mod submitting;
mod turns;

use std::sync::Arc;
use std::time::{Duration, Instant};

use dredge_core::protocol::control::Change;
use dredge_core::protocol::inspection::{Sighting, TableInspection};
use dredge_core::protocol::report::ReportPage;
use dredge_core::protocol::roster::{Greeting, ServerStatus};
use dredge_core::protocol::status::{BucketStatus, OperationStatus};
use dredge_core::protocol::{Operation, OperationId, Revision};
use dredge_core::request::{Command, Options, Scope};
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::Serialize;

use crate::board::{Board, Notice};
use crate::host::{Caller, Right};
use crate::lender::Lender;
use crate::peers::Peers;
use crate::snapshots::Uploads;
use crate::storage::Storage;
use crate::zookeeper::Connection;
use turns::Turns;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);
/// Work that can give a partial answer ends this much earlier.
const TIME_TO_REPLY: Duration = Duration::from_secs(3);

#[derive(Serialize)]
#[serde(untagged)]
pub enum Response {
    Operation(Box<OperationStatus>),
    Operations { operations: Vec<OperationStatus> },
    Buckets { buckets: Vec<BucketStatus>, next_offset: Option<u32> },
    Report(Box<ReportPage>),
    Servers { servers: Vec<ServerStatus> },
    Tables { tables: Vec<TableInspection> },
    Greeting(Greeting),
    Sightings(Vec<Result<Sighting>>),
    SnapshotsRequested { requested: usize },
}

/// What all requests of one server share.
#[derive(Clone)]
pub struct Facilities {
    pub storage: Storage,
    pub uploads: Uploads,
    /// Where Fluss puts snapshots, unless it gives each table a folder.
    pub remote: String,
    pub peers: Peers,
    pub reporters: Lender,
    pub surveyors: Lender,
    pub turns: Arc<Turns>,
    pub layout: String,
    pub board: Board,
}

impl Facilities {
    pub fn greeting(&self) -> Greeting {
        let Notice { is_ready, obstacle, .. } = self.board.read();
        Greeting {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            layout: self.layout.clone(),
            is_ready,
            obstacle,
            revision: Some(Revision::CURRENT),
        }
    }
}

/// One request in flight.
pub struct Service<'a> {
    pub zookeeper: Connection,
    pub facilities: &'a Facilities,
    pub caller: &'a dyn Caller,
}

impl Service<'_> {
    /// A request that has spent its time `queued` does nothing: its client has given up.
    pub async fn answer(&self, command: Command, queued: Duration) -> Result<Response> {
        let timed_out = || {
            Error::new(
                ErrorCode::Unavailable,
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
        let _turn = self.facilities.turns.take(&command)?;
        // The client's last request may have gone to a server on another ZooKeeper node.
        self.zookeeper.sync().await?;
        let id = match command {
            Command::Compact(arguments) => self.submit(&arguments).await?,
            Command::Get { id } => self.permitted(Right::Describe, id).await?.id,
            Command::Cancel { id, abandon: false } => self.steer(id, Change::Cancel).await?,
            Command::Cancel { id, abandon: true } => self.steer(id, Change::Abandon).await?,
            Command::Pause { id } => self.steer(id, Change::Pause).await?,
            Command::Resume { id } => self.steer(id, Change::Resume).await?,
            Command::Set { id, options } => {
                let rate = Options::parse_change(options.as_deref().unwrap_or(""))?;
                self.steer(id, Change::Rate(rate)).await?
            }
            Command::List => return self.list().await,
            Command::Buckets { id, offset } => {
                return self.buckets(self.permitted(Right::Describe, id).await?, offset).await;
            }
            Command::Report { id, offset, totals } => {
                let operation = self.permitted(Right::Describe, id).await?;
                return self.report(operation, offset, totals.unwrap_or_default()).await;
            }
            Command::Inspect(arguments) => return self.inspect(&arguments, deadline).await,
            Command::Servers => return self.servers().await,
            Command::Hello => return Ok(Response::Greeting(self.facilities.greeting())),
            Command::Survey { buckets, disk_budget, patience_ms } => {
                let patience = Duration::from_millis(patience_ms).min(REQUEST_TIMEOUT);
                return self.survey_own(buckets, disk_budget, Instant::now() + patience).await;
            }
            Command::RequestSnapshots { buckets } => return self.request_snapshots(buckets).await,
        };
        Ok(Response::Operation(Box::new(self.status(&id).await?)))
    }

    async fn permitted(&self, right: Right, id: Option<String>) -> Result<Operation> {
        let id = OperationId::parse(&id.ok_or_else(|| {
            Error::invalid("No operation id was given. Take one from list_compactions.")
        })?)?;
        let operation = self.operation(&id).await?;
        self.require(right, &operation.request.scope).map(|()| operation)
    }

    /// The refusal does not repeat the scope: it may be one that the caller cannot see.
    fn require(&self, right: Right, scope: &Scope) -> Result<()> {
        if self.caller.may(right, scope)? {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::NotAuthorized,
            format!(
                "Principal {} needs {right} on the operation's whole scope: its table, its \
                 database or the cluster. Ask an administrator to grant it.",
                self.caller_name()
            ),
        ))
    }

    fn caller_name(&self) -> String {
        quoted(self.caller.principal())
    }
}
