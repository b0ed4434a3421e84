//! Questions to other servers. A caller's rights must have been checked before.

use std::time::Duration;

use dredge_control::api::{Command, open_reply};
use dredge_core::{Error, Result, quoted};
use serde::de::DeserializeOwned;

use super::{Catalog, JvmThreadPool, Peer, PeerReply, PeerRequest};
use crate::zookeeper::ZkConnection;

#[derive(Clone)]
pub struct Peers {
    pub pool: JvmThreadPool,
    /// Fluss's `internal.listener.name`.
    pub listener: String,
}

impl Peers {
    pub async fn all(&self, zookeeper: &ZkConnection) -> Result<Vec<Peer>> {
        Catalog(zookeeper).peers(&self.listener).await
    }

    /// An answer for each question, in order. It is `None` from a server without Dredge.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        requests: Vec<(Peer, Command)>,
        timeout: Duration,
    ) -> Result<Vec<Result<Option<T>>>> {
        let encode =
            |(peer, command): (Peer, Command)| PeerRequest { peer, request: command.encode() };
        let requests: Vec<PeerRequest> = requests.into_iter().map(encode).collect();
        let answers = self.pool.call(move |fluss| fluss.ask(&requests, timeout)).await?;
        let open = |answer| match answer {
            PeerReply::Reply(reply) => open_reply(&reply).map(Some),
            PeerReply::Refusal(_) => Ok(None),
            PeerReply::Silence(cause) => Err(Error::unavailable(format!(
                "The server did not answer on its internal listener: {}.",
                quoted(&cause)
            ))),
        };
        Ok(answers.into_iter().map(open).collect())
    }
}
