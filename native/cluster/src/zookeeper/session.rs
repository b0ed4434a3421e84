//! Keeps a session open for as long as the server runs.

use std::time::Duration;

use dredge_core::{Error, Result};
use tokio::sync::watch;
use tracing::{info, warn};
use zookeeper_client::{Client, Connector, SessionState};

use super::connection::unavailable;
use super::{ZkConnection, ZooKeeperConfig};

const RETRY_DELAY: Duration = Duration::from_secs(1);

/// The current connection, or why there is none.
#[derive(Clone)]
pub struct ZooKeeper(watch::Receiver<Result<ZkConnection>>);

impl ZooKeeper {
    /// The session lasts while the returned future is polled.
    pub fn start(config: ZooKeeperConfig) -> Result<(Self, impl Future<Output = ()>)> {
        let connector = config.connector()?;
        let starting = Error::unavailable("Dredge is starting. Try again shortly.");
        let (sender, receiver) = watch::channel(Err(starting));
        Ok((Self(receiver), keep_connected(config, connector, ConnectionSender(sender))))
    }

    pub fn current(&self) -> Result<ZkConnection> {
        self.0.borrow().clone()
    }

    pub async fn connected(&mut self) -> ZkConnection {
        loop {
            if let Ok(connection) = self.0.borrow_and_update().clone() {
                return connection;
            }
            if self.0.changed().await.is_err() {
                // The server is stopping, and will drop this task.
                std::future::pending::<()>().await;
            }
        }
    }
}

struct ConnectionSender(watch::Sender<Result<ZkConnection>>);

impl ConnectionSender {
    fn publish(&self, value: Result<ZkConnection>) {
        drop(self.0.send_replace(value));
    }
}

/// Lets go of the client, which then closes its session.
impl Drop for ConnectionSender {
    fn drop(&mut self) {
        self.publish(Err(Error::unavailable("The server is stopping. Try again.")));
    }
}

async fn keep_connected(config: ZooKeeperConfig, connector: Connector, current: ConnectionSender) {
    let mut last_error = None;
    loop {
        let error = match connect(&config, connector.clone()).await {
            Ok((client, connection)) => {
                last_error = None;
                follow(&client, &connection, &current).await
            }
            Err(error) => error,
        };
        if last_error.as_ref() != Some(&error) {
            warn!("{error}");
        }
        current.publish(Err(error.clone()));
        last_error = Some(error);
        tokio::time::sleep(RETRY_DELAY).await;
    }
}

async fn connect(config: &ZooKeeperConfig, connector: Connector) -> Result<(Client, ZkConnection)> {
    let client = config.connect(connector).await?;
    let connection = ZkConnection::open(client.clone(), &config.root).await?;
    Ok((client, connection))
}

/// Publishes the session's ups and downs until it ends.
async fn follow(client: &Client, connection: &ZkConnection, current: &ConnectionSender) -> Error {
    let mut states = client.state_watcher();
    let mut state = states.state();
    while !state.is_terminated() {
        let value = if state == SessionState::SyncConnected {
            info!("Connected to ZooKeeper.");
            Ok(connection.clone())
        } else {
            Err(unavailable("the connection is lost"))
        };
        current.publish(value);
        state = states.changed().await;
    }
    unavailable(format!("the session ended as {state}"))
}
