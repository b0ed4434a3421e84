//! Requests over fluss-rs, which sends them to the CoordinatorServer.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use dredge_control::api::{Command, open_reply};
use dredge_control::rules::servers::HOW_TO_INSTALL;
use dredge_core::{Error, ErrorCode, Result, quoted};
use fluss::client::FlussConnection;
use fluss::config::Config;
use fluss::error::Error as FlussFailure;
use fluss::rpc::FlussError;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use super::old_servers;

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// A live server explains itself within 25 seconds.
const REPLY_LIMIT: Duration = Duration::from_secs(30);
/// How long a call goes on trying a server that is there, and cannot answer yet.
const RETRY_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub struct ClusterClient {
    config: Config,
    open: RefCell<Option<FlussConnection>>,
    runtime: Runtime,
}

impl ClusterClient {
    /// Connects at the first call.
    pub fn new(config: Config) -> Result<Self> {
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|cause| Error::internal(format!("Cannot set up network I/O: {cause}.")))?;
        Ok(Self { config, open: RefCell::new(None), runtime })
    }

    /// Fails at once if the cluster cannot be reached at all.
    pub fn call(&self, command: &Command) -> Result<Value> {
        self.connect()?;
        let start = Instant::now();
        loop {
            match self.try_once(command, REPLY_LIMIT) {
                Err(error) if is_transient(&error) && start.elapsed() < RETRY_TIMEOUT => {
                    std::thread::sleep(RETRY_PAUSE)
                }
                outcome => return outcome,
            }
        }
    }

    pub fn try_once(&self, command: &Command, limit: Duration) -> Result<Value> {
        let reply = self.exchange(command, limit)?;
        open_reply(&reply).map_err(|refusal| {
            if !old_servers::may_explain(&reply, &refusal) {
                return refusal;
            }
            let servers = self.exchange(&Command::Servers, limit).and_then(|it| open_reply(&it));
            old_servers::explain(refusal, &servers.unwrap_or_default())
        })
    }

    fn exchange(&self, command: &Command, limit: Duration) -> Result<String> {
        self.connect()?;
        // After a failure the coordinator may be somewhere else, so the connection is not put back.
        let fluss = self.open.take().ok_or_else(|| self.unreachable("the connection was lost"))?;
        let ask = async { fluss.get_admin()?.get_database_info(&command.encode()).await };
        let info = self.within(limit, ask)?;
        self.open.replace(Some(fluss));
        Ok(info.database_descriptor().comment().unwrap_or("").to_owned())
    }

    fn connect(&self) -> Result<()> {
        if self.open.borrow().is_none() {
            self.open.replace(Some(self.within(CONNECT_LIMIT, self.reach_any())?));
        }
        Ok(())
    }

    /// All at once, so that a dead server at the head of the list costs no time.
    async fn reach_any(&self) -> fluss::error::Result<FlussConnection> {
        let tries = self.config.bootstrap_servers.split(',').map(|server| {
            Box::pin(FlussConnection::new(Config {
                bootstrap_servers: server.to_owned(),
                ..self.config.clone()
            }))
        });
        futures_util::future::select_ok(tries).await.map(|(fluss, _)| fluss)
    }

    fn within<T>(
        &self,
        limit: Duration,
        call: impl Future<Output = fluss::error::Result<T>>,
    ) -> Result<T> {
        match self.runtime.block_on(async { timeout(limit, call).await }) {
            Ok(outcome) => outcome.map_err(|failure| self.explain(&failure)),
            Err(_) => Err(self.unreachable(&format!("no answer within {} s", limit.as_secs()))),
        }
    }

    fn explain(&self, failure: &FlussFailure) -> Error {
        match failure.api_error() {
            // Fluss itself took the request for one about a database.
            Some(
                FlussError::DatabaseNotExist
                | FlussError::InvalidDatabaseException
                | FlussError::AuthorizationException
                | FlussError::UnknownServerError,
            ) => Error::new(
                ErrorCode::NotInstalled,
                format!(
                    "Dredge is not running on the CoordinatorServer. {HOW_TO_INSTALL} Do so on \
                     every server."
                ),
            ),
            Some(FlussError::AuthenticateException) => Error::new(
                ErrorCode::NotAuthorized,
                "Fluss refused the login. Check the client.security settings in --config, or \
                 DREDGE_SASL_USERNAME and DREDGE_SASL_PASSWORD.",
            ),
            _ => self.unreachable(&failure.to_string()),
        }
    }

    fn unreachable(&self, cause: &str) -> Error {
        Error::unavailable(format!(
            "Cannot reach Fluss's coordinator through {}. Check that this is the address of a \
             Fluss server, not ZooKeeper's, and that the cluster is up. The cause: {}.",
            quoted(&self.config.bootstrap_servers),
            quoted(cause)
        ))
    }
}

pub fn is_transient(error: &Error) -> bool {
    matches!(error.code, ErrorCode::Unavailable | ErrorCode::Overloaded)
}
