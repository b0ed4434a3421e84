//! Dredge inside one Fluss server: its role's driver, and the request service.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use dredge_core::protocol::ServerId;
use dredge_core::request::{Command, WIRE_VERSION};
use dredge_core::settings::Settings;
use dredge_core::{Error, ErrorCode, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::json;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

use crate::coordinator::CoordinatorDriver;
use crate::executor::ExecutorDriver;
use crate::host::{Caller, Threads};
use crate::service::{Response, Service};
use crate::storage::Storage;
use crate::zookeeper::{ZooKeeper, ZooKeeperConfig};

/// Time for ZooKeeper to hear that the session is over, so that nobody waits for it to expire.
const FAREWELL: Duration = Duration::from_millis(20);

/// A call to a network disk that hangs keeps its thread.
const MAX_FILE_THREADS: usize = 16;

/// Holds secrets, and so has no `Debug`.
#[derive(Deserialize)]
pub struct ServerConfig {
    pub role: Role,
    pub zookeeper: ZooKeeperConfig,
    /// All of `server.yaml`.
    pub configuration: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Role {
    Coordinator,
    TabletServer { id: ServerId },
}

pub struct Server {
    /// Has no threads of its own: `run` and `answer` drive it.
    runtime: Runtime,
    settings: Settings,
    role: Role,
    zookeeper: ZooKeeper,
    session: Mutex<Option<BoxFuture<'static, ()>>>,
    storage: Storage,
    threads: Arc<dyn Threads>,
    stopping: Notify,
}

impl Server {
    /// Checks the settings, and connects to nothing yet.
    pub fn new(config: ServerConfig, threads: Arc<dyn Threads>) -> Result<Self> {
        let settings = Settings::parse(&config.configuration)?;
        let storage = Storage::new(&config.configuration, &settings, threads.clone())?;
        let (zookeeper, session) = ZooKeeper::start(config.zookeeper)?;
        let runtime = (Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MAX_FILE_THREADS)
            .thread_name("dredge-io")
            .build())
        .map_err(|cause| {
            Error::new(ErrorCode::Internal, format!("Cannot set up network I/O: {cause}."))
        })?;
        Ok(Self {
            runtime,
            settings,
            role: config.role,
            zookeeper,
            session: Mutex::new(Some(session.boxed())),
            storage,
            threads,
            stopping: Notify::new(),
        })
    }

    /// Blocks until [`Self::stop`]. Running work is then told to end, and is not waited for.
    pub fn run(&self) {
        let Some(session) = self.session.lock().unwrap_or_else(PoisonError::into_inner).take()
        else {
            return;
        };
        self.runtime.block_on(async {
            tokio::select! {
                () = session => {}
                () = self.play_role() => {}
                () = self.stopping.notified() => {}
            }
            tokio::time::sleep(FAREWELL).await;
        });
    }

    pub fn stop(&self) {
        self.stopping.notify_one();
    }

    /// The reply to a client's request, in JSON.
    pub fn answer(&self, request: &str, queued: Duration, caller: &dyn Caller) -> String {
        match self.respond(request, queued, caller) {
            Ok(result) => json!({ "version": WIRE_VERSION, "result": result }),
            Err(error) => json!({ "version": WIRE_VERSION, "error": error }),
        }
        .to_string()
    }

    fn respond(&self, request: &str, queued: Duration, caller: &dyn Caller) -> Result<Response> {
        let command = Command::parse(request)?;
        let service =
            Service { zookeeper: self.zookeeper.current()?, storage: &self.storage, caller };
        self.runtime.block_on(service.answer(command, queued))
    }

    async fn play_role(&self) {
        let incarnation = uuid::Uuid::new_v4().simple().to_string();
        let (settings, zookeeper) = (self.settings.clone(), self.zookeeper.clone());
        match self.role {
            Role::Coordinator => {
                CoordinatorDriver::new(incarnation, settings, self.storage.clone())
                    .run(zookeeper)
                    .await;
            }
            Role::TabletServer { id } => {
                ExecutorDriver::new(id, incarnation, &settings, zookeeper, self.threads.clone())
                    .run()
                    .await;
            }
        }
    }
}
