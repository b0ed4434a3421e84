//! Carries out what a TabletServer's rules decide.

mod analysis;
mod clearer;
pub mod copies;
mod expiry;
mod family;
mod manifest;
mod self_test;
mod snapshots;
mod worker;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dredge_control::api::{OperationId, Options, Revision, ServerId};
use dredge_control::records::{Assignment, Incarnation, ServerRegistration, Txn};
use dredge_control::rules::executor::{Executor, ExecutorAction, JobId, WorkerReply};
use dredge_control::settings::ServerSettings;
use dredge_core::Result;
use dredge_engine::Limits;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tracing::{info, warn};

use crate::clock::now;
use crate::context::ServerContext;
use crate::fluss::Threads;
use crate::metrics::SharedMetrics;
use crate::zookeeper::{Interest, ZkCache, ZooKeeper};
use worker::{Worker, WorkerContext};

pub use analysis::analyze_buckets;
pub use clearer::Clearer;
pub use self_test::self_test;
pub use snapshots::request_snapshots;

/// How often progress, deadlines and a lost connection are looked at.
const TICK: Duration = Duration::from_millis(100);
/// An idle server only lets its busy share fade.
const IDLE_TICK: Duration = Duration::from_secs(1);
const RETRY_MS: u64 = 500;

pub struct ExecutorDriver {
    server: ServerId,
    rules: Executor,
    threads: Arc<dyn Threads>,
    shared: Arc<WorkerContext>,
    zookeeper: ZooKeeper,
    is_registered: Arc<AtomicBool>,
    cache: Option<ZkCache>,
    reopen_at: u64,
    workers: BTreeMap<JobId, Worker>,
    /// All of an operation's workers on this server share one rate and one disk budget.
    limits: Option<(OperationId, Arc<Limits>)>,
    reply_sender: UnboundedSender<(JobId, WorkerReply)>,
    replies: UnboundedReceiver<(JobId, WorkerReply)>,
    metrics: SharedMetrics,
}

impl ExecutorDriver {
    pub fn new(
        server: ServerId,
        incarnation: Incarnation,
        settings: &ServerSettings,
        clearer: Clearer,
        threads: Arc<dyn Threads>,
        context: &ServerContext,
    ) -> Self {
        let ServerContext { layout, metrics, uploads, .. } = context.clone();
        let zookeeper = clearer.zookeeper.clone();
        let task_threads = settings.task_threads;
        let registration = ServerRegistration {
            incarnation,
            threads: task_threads,
            layout,
            revision: Revision::CURRENT,
        };
        let rules = Executor::new(server, registration, settings.control_interval_ms);
        metrics.post(false, rules.metrics(now()));
        let is_registered = Arc::new(AtomicBool::new(false));
        // The session knows of a lost connection sooner than a driver that waits for a reply.
        let session = zookeeper.clone();
        let flag = is_registered.clone();
        let is_connected = move || flag.load(Ordering::SeqCst) && session.current().is_ok();
        let (reply_sender, replies) = unbounded_channel();
        Self {
            server,
            rules,
            threads,
            shared: Arc::new(WorkerContext {
                is_connected: Box::new(is_connected),
                task_threads,
                uploads,
                clearer: Some(clearer),
            }),
            zookeeper,
            is_registered,
            cache: None,
            reopen_at: 0,
            workers: BTreeMap::new(),
            limits: None,
            reply_sender,
            replies,
            metrics,
        }
    }

    pub async fn run(mut self) {
        loop {
            let outcome = self.catch_up().await;
            self.check(outcome);
            let actions = self.rules.next(self.cache.as_ref().map(ZkCache::zk), now());
            self.post();
            if actions.is_empty() {
                self.wait().await;
            }
            // Orders go first: they rest on the state as it is now, and a commit can take long.
            let txns: Vec<Txn> = actions.into_iter().filter_map(|a| self.perform(a)).collect();
            for txn in txns {
                if let Some(cache) = &mut self.cache {
                    let outcome = cache.commit(txn).await.map(drop);
                    self.check(outcome);
                }
            }
        }
    }

    /// Brings the rules up to date with the workers and with ZooKeeper.
    async fn catch_up(&mut self) -> Result<()> {
        for (id, worker) in &self.workers {
            self.rules.take_progress(*id, worker.progress());
        }
        while let Ok((id, reply)) = self.replies.try_recv() {
            self.take_reply(id, reply);
        }
        let cache = match (&mut self.cache, self.zookeeper.current()) {
            (Some(cache), connection) => connection.map(|_| cache)?,
            (None, Ok(connection)) if now() >= self.reopen_at => {
                self.cache.insert(ZkCache::open(connection, Interest::Server(self.server)).await?)
            }
            (None, _) => return Ok(()),
        };
        cache.refresh().await?;
        self.metrics.check(cache.zk());
        let is_registered = self.rules.is_registered(cache.zk());
        if let Some(((active, _), (operation, limits))) =
            cache.zk().active().zip(self.limits.as_ref())
            && active.id == *operation
        {
            limits.set_rate(active.rate);
        }
        if !self.is_registered.swap(is_registered, Ordering::SeqCst) && is_registered {
            self.post();
            info!("Dredge is ready to compact, as server {}.", self.server);
        }
        Ok(())
    }

    async fn wait(&mut self) {
        let is_idle = self.workers.is_empty() && self.cache.is_some();
        let change = async {
            match &mut self.cache {
                Some(cache) => cache.changed().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            outcome = change => self.check(outcome),
            Some((id, reply)) = self.replies.recv() => self.take_reply(id, reply),
            () = tokio::time::sleep(if is_idle { IDLE_TICK } else { TICK }) => {}
        }
    }

    fn post(&self) {
        self.metrics.post(self.is_registered.load(Ordering::SeqCst), self.rules.metrics(now()));
    }

    fn check(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            warn!("No step or commit starts until ZooKeeper is back. {error}");
            self.is_registered.store(false, Ordering::SeqCst);
            self.cache = None;
            self.reopen_at = now() + RETRY_MS;
        }
    }

    fn take_reply(&mut self, id: JobId, reply: WorkerReply) {
        if reply == WorkerReply::Closed {
            self.workers.remove(&id);
        }
        self.rules.take_reply(id, reply, now());
    }

    /// Returns a transaction instead of committing it.
    fn perform(&mut self, action: ExecutorAction) -> Option<Txn> {
        match action {
            ExecutorAction::Commit(txn) => return Some(txn),
            ExecutorAction::Open(id, assignment, options) => {
                let limits = self.limits_for(&assignment, &options);
                let shared = self.shared.clone();
                let replies = self.reply_sender.clone();
                let reply = move |reply| drop(replies.send((id, reply)));
                let worker =
                    Worker::start(&*self.threads, assignment, *options, limits, shared, reply);
                self.workers.insert(id, worker);
            }
            ExecutorAction::Order(id, order) => self.workers.get_mut(&id)?.order(order),
            ExecutorAction::Interrupt(id) => self.workers.get(&id)?.interrupt(),
        }
        None
    }

    fn limits_for(&mut self, assignment: &Assignment, options: &Options) -> Arc<Limits> {
        self.limits.take_if(|(operation, _)| *operation != assignment.operation);
        let new = || Arc::new(Limits::new(options.rate, options.disk_budget));
        self.limits.get_or_insert_with(|| (assignment.operation.clone(), new())).1.clone()
    }
}
