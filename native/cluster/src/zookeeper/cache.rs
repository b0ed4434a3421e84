//! A copy of Dredge's nodes that watches keep up to date.

use std::collections::BTreeSet;
use std::time::Duration;

use dredge_control::api::ServerId;
use dredge_control::records::{Node, Txn, ZkState};
use dredge_core::Result;
use futures_util::FutureExt;
use futures_util::future::select_all;
use zookeeper_client::{EventType, PersistentWatcher};

use super::ZkConnection;
use super::connection::unavailable;

/// Keeps a write that is refused for good from becoming a busy loop.
const CONFLICT_DELAY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy)]
pub enum Interest {
    Everything,
    /// The active operation, and this server's own nodes.
    Server(ServerId),
}

/// Events are lost while a connection is down, so after any error open a new cache.
pub struct ZkCache {
    connection: ZkConnection,
    interest: Interest,
    watchers: Vec<PersistentWatcher>,
    stale: BTreeSet<Node>,
    zk: ZkState,
}

impl ZkCache {
    pub async fn open(connection: ZkConnection, interest: Interest) -> Result<Self> {
        let watched = match interest {
            Interest::Everything => {
                connection.make_folders(&[]).await?;
                vec![String::new()]
            }
            Interest::Server(server) => {
                connection.make_folders(&[&slots_of(server)]).await?;
                vec![Node::Active.path(), Node::Server(server).path(), slots_of(server)]
            }
        };
        let mut watchers = Vec::new();
        for path in watched {
            watchers.push(connection.watch(&path).await?);
        }
        let mut cache =
            Self { connection, interest, watchers, stale: BTreeSet::new(), zk: ZkState::default() };
        cache.reread().await?;
        Ok(cache)
    }

    pub fn zk(&self) -> &ZkState {
        &self.zk
    }

    pub fn connection(&self) -> &ZkConnection {
        &self.connection
    }

    pub async fn reread(&mut self) -> Result<()> {
        self.connection.sync().await?;
        self.stale.insert(Node::Active);
        match self.interest {
            Interest::Everything => {
                self.stale.extend([Node::Epoch, Node::Leader]);
                self.stale.extend(self.connection.slots().await?);
                self.stale.extend(self.connection.nodes_in(Node::SERVERS).await?);
                self.stale.extend(self.connection.nodes_in(Node::SCHEDULES).await?);
            }
            Interest::Server(server) => {
                self.stale.insert(Node::Server(server));
                self.stale.extend(self.connection.nodes_in(&slots_of(server)).await?);
            }
        }
        self.refresh().await
    }

    /// Returns when a node has changed. Safe to cancel.
    pub async fn changed(&mut self) -> Result<()> {
        let events = self.watchers.iter_mut().map(|watcher| Box::pin(watcher.changed()));
        let (event, ..) = select_all(events).await;
        if event.event_type == EventType::Session {
            return Err(unavailable("the connection is lost"));
        }
        let node = self.connection.node_at(&event.path);
        self.stale.extend(node.filter(|node| self.zk.follows(node)));
        Ok(())
    }

    /// Reads the nodes that have changed.
    pub async fn refresh(&mut self) -> Result<()> {
        while let Some(outcome) = self.changed().now_or_never() {
            outcome?;
        }
        let stale: Vec<Node> = std::mem::take(&mut self.stale).into_iter().collect();
        self.connection.read_into(&mut self.zk, &stale).await?;
        if let (Interest::Everything, Some(node)) = (self.interest, self.zk.missing_operation()) {
            self.connection.read_into(&mut self.zk, &[node]).await?;
        }
        Ok(())
    }

    /// False if another write came first. Afterwards the state shows what became of it.
    pub async fn commit(&mut self, txn: Txn) -> Result<bool> {
        let has_applied = self.connection.commit(&txn).await?;
        if !has_applied {
            tokio::time::sleep(CONFLICT_DELAY).await;
        }
        self.stale.extend(txn.writes.into_iter().map(|(node, _)| node));
        self.refresh().await.map(|()| has_applied)
    }
}

fn slots_of(server: ServerId) -> String {
    format!("{}/{server}", Node::SLOTS)
}
