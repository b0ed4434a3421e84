//! Questions to other servers. A caller's rights must have been checked before.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use dredge_control::api::{Command, Revision, ServerId, open_reply};
use dredge_control::rules::erasure::Unseen;
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::de::DeserializeOwned;

use super::{Catalog, JvmThreadPool, Peer, PeerReply, PeerRequest};
use crate::zookeeper::ZkConnection;

const BUSY_DELAY: Duration = Duration::from_millis(100);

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

    /// A question about their disks, to all TabletServers that are up. A busy one is asked again.
    pub async fn ask_about_disks<T: DeserializeOwned>(
        &self,
        zookeeper: &ZkConnection,
        command: &Command,
        timeout: Duration,
    ) -> Result<BTreeMap<ServerId, std::result::Result<T, Unseen>>> {
        let deadline = Instant::now() + timeout;
        let live = Catalog(zookeeper).live_servers().await?;
        let mut answers = BTreeMap::new();
        for (id, registration) in &live.0 {
            let unseen = match registration {
                None => Unseen::WithoutDredge,
                Some(found) if found.revision < Revision::ERASURE => Unseen::TooOld,
                Some(_) => Unseen::Down,
            };
            answers.insert(*id, Err(unseen));
        }
        let mut to_ask = self.all(zookeeper).await?;
        to_ask.retain(|peer| peer.id.is_some_and(|id| live.understands(id, Revision::ERASURE)));
        while !to_ask.is_empty() {
            let requests = to_ask.iter().map(|peer| (peer.clone(), command.clone())).collect();
            let replies = self.ask(requests, deadline.duration_since(Instant::now())).await?;
            let may_wait = Instant::now() + 2 * BUSY_DELAY < deadline;
            for (peer, reply) in std::mem::take(&mut to_ask).into_iter().zip(replies) {
                let answer = match reply {
                    Err(error) if error.code == ErrorCode::Overloaded && may_wait => {
                        to_ask.push(peer);
                        continue;
                    }
                    Err(error) => Err(Unseen::Failed(error.message)),
                    Ok(answer) => answer.ok_or(Unseen::WithoutDredge),
                };
                answers.extend(peer.id.map(|id| (id, answer)));
            }
            if !to_ask.is_empty() {
                tokio::time::sleep(BUSY_DELAY).await;
            }
        }
        Ok(answers)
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
