//! Questions to other servers. A caller's rights must have been checked before.

use std::time::Duration;

use dredge_core::request::{Command, open_reply};
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::de::DeserializeOwned;

use crate::catalog::Catalog;
use crate::host::{Answer, Peer, Question};
use crate::lender::Lender;
use crate::zookeeper::Connection;

#[derive(Clone)]
pub struct Peers {
    pub lender: Lender,
    /// Fluss's `internal.listener.name`.
    pub listener: String,
}

impl Peers {
    pub async fn all(&self, zookeeper: &Connection) -> Result<Vec<Peer>> {
        Catalog(zookeeper).peers(&self.listener).await
    }

    /// An answer for each question, in order. It is `None` from a server without Dredge.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        questions: Vec<(Peer, Command)>,
        patience: Duration,
    ) -> Result<Vec<Result<Option<T>>>> {
        let encode =
            |(peer, command): (Peer, Command)| Question { peer, request: command.encode() };
        let questions: Vec<Question> = questions.into_iter().map(encode).collect();
        let answers = self.lender.call(move |fluss| fluss.ask(&questions, patience)).await?;
        let open = |answer| match answer {
            Answer::Reply(reply) => open_reply(&reply).map(Some),
            Answer::Refusal(_) => Ok(None),
            Answer::Silence(cause) => Err(Error::new(
                ErrorCode::Unavailable,
                format!("The server did not answer on its internal listener: {}.", quoted(&cause)),
            )),
        };
        Ok(answers.into_iter().map(open).collect())
    }
}
