//! Carries out what the coordinator's rules decide.

use std::time::Duration;

use dredge_core::protocol::coordinator::{Action, Answer, Coordinator};
use dredge_core::protocol::{Incarnation, Millis, OperationId, View, metrics};
use dredge_core::settings::Settings;
use dredge_core::units::millis;
use dredge_core::{Error, ErrorCode, Result};
use tokio::task::JoinSet;
use tracing::{info, warn};

use crate::auto::Auto;
use crate::board::Board;
use crate::catalog::Catalog;
use crate::cleaner;
use crate::clock::now;
use crate::peers::Peers;
use crate::storage::Storage;
use crate::zookeeper::{Interest, Mirror, ZooKeeper};

const RETRY_DELAY: Duration = Duration::from_millis(500);
/// While an operation is active, the rules' retries and deadlines are checked this often.
const TICK: Duration = Duration::from_millis(200);

/// The background service reads whether a run is due at least this often.
const AUTO_POLL_MS: u64 = 30_000;
/// A failed run may have inspected the whole cluster.
const AUTO_RETRY_MS: u64 = 600_000;

pub struct CoordinatorDriver {
    rules: Coordinator,
    settings: Settings,
    storage: Storage,
    active: Option<OperationId>,
    sweep: JoinSet<()>,
    sweep_due: Millis,
    peers: Peers,
    /// Each gives whether all servers were ready.
    auto: JoinSet<Result<bool>>,
    auto_due: Millis,
    are_servers_ready: bool,
    board: Board,
    posted_at: Millis,
}

impl CoordinatorDriver {
    pub fn new(
        incarnation: Incarnation,
        settings: Settings,
        storage: Storage,
        peers: Peers,
        board: Board,
    ) -> Self {
        board.post(false, metrics::of_operation(&View::default(), now()));
        Self {
            rules: Coordinator::new(incarnation, settings.retained_snapshots),
            settings,
            storage,
            active: None,
            sweep: JoinSet::new(),
            sweep_due: 0,
            peers,
            auto: JoinSet::new(),
            auto_due: 0,
            are_servers_ready: true,
            board,
            posted_at: 0,
        }
    }

    pub async fn run(mut self, mut zookeeper: ZooKeeper) {
        loop {
            let connection = zookeeper.connected().await;
            let outcome = match Mirror::open(connection, Interest::Everything).await {
                Ok(mirror) => self.follow(mirror).await,
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                warn!("The coordinator waits for ZooKeeper. {error}");
            }
            self.board.post(false, self.board.read().metrics);
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn follow(&mut self, mut mirror: Mirror) -> Result<()> {
        self.post(&mirror);
        info!("Dredge is ready to coordinate.");
        loop {
            mirror.refresh().await?;
            self.note_end(&mirror);
            self.sweep_if_due(&mirror);
            self.poll_auto(&mirror);
            if now().abs_diff(self.posted_at) >= millis(TICK) {
                self.post(&mirror);
            }
            if let Some(action) = self.rules.next(mirror.view(), now()) {
                if let Some(answer) = self.perform(action, &mut mirror).await? {
                    self.rules.observe(answer, mirror.view(), now());
                }
                continue;
            }
            let pause = if self.active.is_some() { TICK } else { Duration::from_secs(1) };
            if let Ok(outcome) = tokio::time::timeout(pause, mirror.changed()).await {
                outcome?;
            }
        }
    }

    async fn perform(&self, action: Action, mirror: &mut Mirror) -> Result<Option<Answer>> {
        let catalog = Catalog(mirror.connection());
        Ok(Some(match action {
            Action::Commit(txn) => return mirror.commit(txn).await.map(|()| None),
            Action::Reread => return mirror.reread().await.map(|()| None),
            Action::ReadPlan(id) => Answer::Plan(logged(self.storage.read_plan(&id).await)),
            Action::ReadResults(id, name) => {
                Answer::Results(logged(self.storage.read_results(&id, &name).await))
            }
            Action::WriteResults(id, name, file) => {
                Answer::Written(logged(self.storage.write_results(&id, &name, &file).await))
            }
            Action::Locate(targets) => Answer::Located(logged(catalog.locate(&targets).await)),
            Action::FindSnapshot(target, snapshot_id) => {
                Answer::Snapshot(logged(catalog.has_snapshot(&target, snapshot_id).await))
            }
        }))
    }

    fn note_end(&mut self, mirror: &Mirror) {
        let active = mirror.view().control().map(|(control, _)| control.id.clone());
        if let Some(ended) = self.active.take().filter(|id| Some(id) != active.as_ref()) {
            info!("Operation {ended} has ended.");
            self.sweep_due = 0;
        }
        self.active = active;
    }

    fn post(&mut self, mirror: &Mirror) {
        self.posted_at = now();
        self.board.post(true, metrics::of_operation(mirror.view(), self.posted_at));
    }

    fn poll_auto(&mut self, mirror: &Mirror) {
        let Some(interval_ms) = self.settings.auto.interval_ms else { return };
        if let Some(joined) = self.auto.try_join_next() {
            let mut pause_ms = (interval_ms / 2).min(AUTO_POLL_MS);
            match joined
                .unwrap_or_else(|panic| Err(Error::new(ErrorCode::Internal, panic.to_string())))
            {
                Ok(false) if self.are_servers_ready => {
                    info!(
                        "The background service is idle until Dredge is ready on every \
                         TabletServer."
                    );
                    self.are_servers_ready = false;
                }
                Ok(are_ready) => self.are_servers_ready = are_ready,
                Err(error) => {
                    warn!("The background service will try again. {error}");
                    pause_ms = interval_ms.min(AUTO_RETRY_MS);
                }
            }
            self.auto_due = now() + pause_ms;
        }
        if self.auto.is_empty()
            && self.active.is_none()
            && now() >= self.auto_due
            && let Some(fence) = self.rules.fence(mirror.view())
        {
            let auto = Auto {
                settings: self.settings.auto.clone(),
                zookeeper: mirror.connection().clone(),
                storage: self.storage.clone(),
                peers: self.peers.clone(),
                fence,
            };
            self.auto.spawn(async move { auto.run_if_due().await });
        }
    }

    fn sweep_if_due(&mut self, mirror: &Mirror) {
        self.sweep.try_join_next();
        if self.sweep.is_empty()
            && now() >= self.sweep_due
            && let Some(fence) = self.rules.fence(mirror.view())
        {
            self.sweep_due = now() + self.settings.cleanup_interval_ms;
            let (connection, storage) = (mirror.connection().clone(), self.storage.clone());
            let retention = self.settings.retention;
            self.sweep.spawn(async move {
                if let Err(error) = cleaner::sweep(&connection, &storage, fence, retention).await {
                    warn!("Clean-up stopped, and will run again. {error}");
                }
            });
        }
    }
}

fn logged<T>(outcome: Result<T>) -> Result<T> {
    outcome.inspect_err(|error| warn!("{error}"))
}
