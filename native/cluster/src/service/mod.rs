//! Answers clients. Every server does, coordinator or not, from ZooKeeper and remote storage.

mod reading;
mod submitting;

use std::time::Duration;

use dredge_core::protocol::status::{BucketStatus, OperationStatus};
use dredge_core::protocol::{Node, OperationId, control};
use dredge_core::request::{Command, Scope};
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::Serialize;
use tracing::info;

use crate::host::{Caller, Right};
use crate::storage::Storage;
use crate::zookeeper::Connection;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(25);

#[derive(Serialize)]
#[serde(untagged)]
pub enum Response {
    Operation(Box<OperationStatus>),
    Operations { operations: Vec<OperationStatus> },
    Buckets { buckets: Vec<BucketStatus>, next_offset: Option<u32> },
}

/// One request in flight.
pub struct Service<'a> {
    pub zookeeper: Connection,
    pub storage: &'a Storage,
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
        tokio::time::timeout(time_left, self.dispatch(command)).await.map_err(|_| timed_out())?
    }

    async fn dispatch(&self, command: Command) -> Result<Response> {
        // The client's last request may have gone to a server on another ZooKeeper node.
        self.zookeeper.sync().await?;
        let id = match command {
            Command::Compact(arguments) => self.submit(&arguments).await?,
            Command::Cancel { id } => self.cancel(operation_id(id)?).await?,
            Command::Get { id } => self.readable(operation_id(id)?).await?,
            Command::List => return self.list().await,
            Command::Buckets { id, offset } => {
                return self.buckets(&self.readable(operation_id(id)?).await?, offset).await;
            }
        };
        Ok(Response::Operation(Box::new(self.status(&id).await?)))
    }

    async fn readable(&self, id: OperationId) -> Result<OperationId> {
        self.require(Right::Describe, &self.operation(&id).await?.request.scope)?;
        Ok(id)
    }

    async fn cancel(&self, id: OperationId) -> Result<OperationId> {
        self.require(Right::Alter, &self.operation(&id).await?.request.scope)?;
        while let Some(txn) =
            control::cancel(self.zookeeper.read(&Node::Active).await?.as_ref(), &id)
        {
            if self.zookeeper.commit(&txn).await? {
                info!("Operation {id} is cancelled by {}.", self.caller_name());
            }
        }
        Ok(id)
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

fn operation_id(text: Option<String>) -> Result<OperationId> {
    OperationId::parse(&text.ok_or_else(|| {
        Error::invalid("No operation id was given. Take an operation_id from list_compactions.")
    })?)
}
