//! Carries out what a TabletServer's rules decide.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dredge_core::Result;
use dredge_core::protocol::executor::{Action, Executor, JobId, Reply};
use dredge_core::protocol::{
    Assignment, Incarnation, OperationId, Presence, Revision, ServerId, Txn,
};
use dredge_core::request::Options;
use dredge_core::settings::Settings;
use dredge_engine::Limits;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tracing::{info, warn};

use crate::board::Board;
use crate::clock::now;
use crate::host::Threads;
use crate::service::Facilities;
use crate::worker::{Shared, Worker};
use crate::zookeeper::{Interest, Mirror, ZooKeeper};

/// How often progress, deadlines and a lost connection are looked at.
const TICK: Duration = Duration::from_millis(100);
/// An idle server only lets its busy share fade.
const IDLE_TICK: Duration = Duration::from_secs(1);
const RETRY_MS: u64 = 500;

pub struct ExecutorDriver {
    server: ServerId,
    rules: Executor,
    threads: Arc<dyn Threads>,
    shared: Arc<Shared>,
    zookeeper: ZooKeeper,
    is_present: Arc<AtomicBool>,
    mirror: Option<Mirror>,
    reopen_at: u64,
    workers: BTreeMap<JobId, Worker>,
    /// All of an operation's workers on this server share one rate and one disk budget.
    limits: Option<(OperationId, Arc<Limits>)>,
    reply_sender: UnboundedSender<(JobId, Reply)>,
    replies: UnboundedReceiver<(JobId, Reply)>,
    board: Board,
}

impl ExecutorDriver {
    pub fn new(
        server: ServerId,
        incarnation: Incarnation,
        settings: &Settings,
        zookeeper: ZooKeeper,
        threads: Arc<dyn Threads>,
        facilities: &Facilities,
    ) -> Self {
        let Facilities { layout, board, uploads, .. } = facilities.clone();
        let task_threads = settings.task_threads;
        let presence =
            Presence { incarnation, threads: task_threads, layout, revision: Revision::CURRENT };
        let rules = Executor::new(server, presence, settings.control_interval_ms);
        board.post(false, rules.metrics(now()));
        let is_present = Arc::new(AtomicBool::new(false));
        // The session knows of a lost connection sooner than a driver that waits for a reply.
        let (session, flag) = (zookeeper.clone(), is_present.clone());
        let is_connected = move || flag.load(Ordering::SeqCst) && session.current().is_ok();
        let (reply_sender, replies) = unbounded_channel();
        Self {
            server,
            rules,
            threads,
            shared: Arc::new(Shared {
                is_connected: Box::new(is_connected),
                task_threads,
                uploads,
            }),
            zookeeper,
            is_present,
            mirror: None,
            reopen_at: 0,
            workers: BTreeMap::new(),
            limits: None,
            reply_sender,
            replies,
            board,
        }
    }

    pub async fn run(mut self) {
        loop {
            let outcome = self.look().await;
            self.check(outcome);
            let actions = self.rules.next(self.mirror.as_ref().map(Mirror::view), now());
            self.post();
            if actions.is_empty() {
                self.wait().await;
            }
            // Orders go first: they rest on the view as it is now, and a commit can take long.
            let txns: Vec<Txn> = actions.into_iter().filter_map(|a| self.perform(a)).collect();
            for txn in txns {
                if let Some(mirror) = &mut self.mirror {
                    let outcome = mirror.commit(txn).await.map(drop);
                    self.check(outcome);
                }
            }
        }
    }

    /// Brings the rules up to date with the workers and with ZooKeeper.
    async fn look(&mut self) -> Result<()> {
        for (id, worker) in &self.workers {
            self.rules.take_progress(*id, worker.progress());
        }
        while let Ok((id, reply)) = self.replies.try_recv() {
            self.take_reply(id, reply);
        }
        let mirror = match (&mut self.mirror, self.zookeeper.current()) {
            (Some(mirror), connection) => connection.map(|_| mirror)?,
            (None, Ok(connection)) if now() >= self.reopen_at => {
                self.mirror.insert(Mirror::open(connection, Interest::Server(self.server)).await?)
            }
            (None, _) => return Ok(()),
        };
        mirror.refresh().await?;
        self.board.check(mirror.view());
        let is_present = self.rules.is_present(mirror.view());
        if let Some(((control, _), (operation, limits))) =
            mirror.view().control().zip(self.limits.as_ref())
            && control.id == *operation
        {
            limits.set_rate(control.rate);
        }
        if !self.is_present.swap(is_present, Ordering::SeqCst) && is_present {
            self.post();
            info!("Dredge is ready to compact, as server {}.", self.server);
        }
        Ok(())
    }

    async fn wait(&mut self) {
        let is_idle = self.workers.is_empty() && self.mirror.is_some();
        let change = async {
            match &mut self.mirror {
                Some(mirror) => mirror.changed().await,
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
        self.board.post(self.is_present.load(Ordering::SeqCst), self.rules.metrics(now()));
    }

    fn check(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            warn!("No step or commit starts until ZooKeeper is back. {error}");
            self.is_present.store(false, Ordering::SeqCst);
            (self.mirror, self.reopen_at) = (None, now() + RETRY_MS);
        }
    }

    fn take_reply(&mut self, id: JobId, reply: Reply) {
        if reply == Reply::Closed {
            self.workers.remove(&id);
        }
        self.rules.take_reply(id, reply, now());
    }

    /// Returns a transaction instead of committing it.
    fn perform(&mut self, action: Action) -> Option<Txn> {
        match action {
            Action::Commit(txn) => return Some(txn),
            Action::Open(id, assignment, options) => {
                let limits = self.limits_for(&assignment, &options);
                let (shared, replies) = (self.shared.clone(), self.reply_sender.clone());
                let reply = move |reply| drop(replies.send((id, reply)));
                let worker = Worker::start(&*self.threads, assignment, limits, shared, reply);
                self.workers.insert(id, worker);
            }
            Action::Order(id, order) => self.workers.get_mut(&id)?.order(order),
            Action::Interrupt(id) => self.workers.get(&id)?.interrupt(),
        }
        None
    }

    fn limits_for(&mut self, assignment: &Assignment, options: &Options) -> Arc<Limits> {
        self.limits.take_if(|(operation, _)| *operation != assignment.operation);
        let new = || Arc::new(Limits::new(options.rate, options.disk_budget));
        self.limits.get_or_insert_with(|| (assignment.operation.clone(), new())).1.clone()
    }
}
