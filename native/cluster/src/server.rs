//! Dredge inside one Fluss server: its role's driver, and the request service.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dredge_control::api::{Command, Response, ServerId, reply};
use dredge_control::settings::{ServerSettings, Setting};
use dredge_core::{Error, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Notify;

use crate::MetricsSnapshot;
use crate::context::ServerContext;
use crate::coordinator::{CoordinatorDriver, SnapshotSettings};
use crate::fluss::{Caller, JvmThreadPool, Peers, Threads};
use crate::metrics::SharedMetrics;
use crate::service::Service;
use crate::snapshot_cleaner::SnapshotCleaner;
use crate::storage::{MAX_FILE_THREADS, Storage, Uploads};
use crate::tablet::{Clearer, ExecutorDriver};
use crate::zookeeper::{ZooKeeper, ZooKeeperConfig};

/// Time for ZooKeeper to hear that the session is over, so that nobody waits for it to expire.
const SESSION_CLOSE_TIME: Duration = Duration::from_millis(20);

/// For the addresses of ZooKeeper's servers.
const LOOKUP_THREADS: usize = 4;

/// Holds secrets, and so has no `Debug`.
#[derive(Deserialize)]
pub struct ServerConfig {
    pub role: Role,
    pub zookeeper: ZooKeeperConfig,
    /// The `dredge.*` keys.
    pub settings: BTreeMap<String, Setting>,
    /// This and the rest are Fluss's own settings, as Fluss reads them.
    pub remote_data_dir: Option<String>,
    /// `remote.data.dir` itself, even where a list of folders wins over it.
    pub single_remote_data_dir: Option<String>,
    pub internal_listener: String,
    pub snapshots: SnapshotSettings,
    /// What the self-test gave. Empty for a coordinator, which writes no files.
    pub layout: String,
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
    zookeeper: ZooKeeper,
    /// The ZooKeeper session and the role's driver, until they run.
    work: Mutex<Option<[BoxFuture<'static, ()>; 2]>>,
    context: ServerContext,
    is_standby: Arc<AtomicBool>,
    stopping: Notify,
}

impl Server {
    /// Checks the settings, and connects to nothing yet.
    pub fn new(config: ServerConfig, threads: Arc<dyn Threads>) -> Result<Self> {
        let settings = ServerSettings::parse(&config.settings)?;
        let remote = config.remote_data_dir.as_deref().ok_or_else(|| {
            Error::invalid("remote.data.dir is not set. Dredge keeps its plans there: set it.")
        })?;
        let remote = remote.trim_end_matches('/');
        let listener = config.internal_listener;
        let context = ServerContext {
            server: match config.role {
                Role::Coordinator => None,
                Role::TabletServer { id } => Some(id),
            },
            storage: Storage::new(remote, &settings, threads.clone()),
            uploads: Uploads::new(remote),
            remote: config.single_remote_data_dir.unwrap_or_else(|| remote.to_owned()),
            peers: Peers { pool: JvmThreadPool::new(threads.clone()), listener },
            report_pool: JvmThreadPool::new(threads.clone()),
            bucket_pool: JvmThreadPool::new(threads.clone()),
            permits: Arc::default(),
            layout: config.layout,
            metrics: SharedMetrics::default(),
        };
        let (zookeeper, session) = ZooKeeper::start(config.zookeeper)?;
        let runtime = (Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MAX_FILE_THREADS + LOOKUP_THREADS)
            .thread_name("dredge-io")
            .build())
        .map_err(|cause| Error::internal(format!("Cannot set up network I/O: {cause}.")))?;
        let incarnation = uuid::Uuid::new_v4().simple().to_string();
        let is_standby = Arc::new(AtomicBool::new(true));
        let cleaner = SnapshotCleaner {
            uploads: context.uploads.clone(),
            pool: JvmThreadPool::new(threads.clone()),
            peers: Peers { pool: JvmThreadPool::new(threads.clone()), ..context.peers.clone() },
        };
        let driver = match config.role {
            Role::Coordinator => {
                CoordinatorDriver::new(incarnation, settings, config.snapshots, cleaner, &context)?
                    .run(zookeeper.clone(), is_standby.clone())
                    .boxed()
            }
            Role::TabletServer { id } => {
                let runtime = runtime.handle().clone();
                let clearer = Clearer { runtime, zookeeper: zookeeper.clone(), cleaner };
                ExecutorDriver::new(id, incarnation, &settings, clearer, threads, &context)
                    .run()
                    .boxed()
            }
        };
        let work = Mutex::new(Some([session.boxed(), driver]));
        Ok(Self { runtime, zookeeper, work, context, is_standby, stopping: Notify::new() })
    }

    /// Blocks until [`Self::stop`]. Running work is then told to end, and is not waited for.
    pub fn run(&self) {
        let Some([session, driver]) = self.work.lock().take() else {
            return;
        };
        self.runtime.block_on(async {
            tokio::select! {
                () = session => {}
                () = driver => {}
                () = self.stopping.notified() => {}
            }
            tokio::time::sleep(SESSION_CLOSE_TIME).await;
        });
    }

    /// A coordinator stands by until it is told that Fluss has made it the leader.
    pub fn set_standby(&self, is_standby: bool) {
        self.is_standby.store(is_standby, Ordering::SeqCst);
    }

    pub fn stop(&self) {
        self.stopping.notify_one();
    }

    pub fn snapshot(&self) -> MetricsSnapshot {
        self.context.metrics.read()
    }

    /// The reply to a client's request, in JSON.
    pub fn answer(&self, request: &str, queued: Duration, caller: &dyn Caller) -> String {
        reply(&self.respond(request, queued, caller))
    }

    fn respond(&self, request: &str, queued: Duration, caller: &dyn Caller) -> Result<Response> {
        let command = Command::parse(request)?;
        // A server without ZooKeeper must still be able to say so.
        if command == Command::Hello {
            return Ok(Response::Greeting(self.context.greeting()));
        }
        let service =
            Service { zookeeper: self.zookeeper.current()?, context: &self.context, caller };
        self.runtime.block_on(service.answer(command, queued))
    }
}
