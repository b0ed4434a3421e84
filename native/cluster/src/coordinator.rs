//! Carries out what the coordinator's rules decide.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dredge_core::protocol::coordinator::{Action, Answer, Coordinator};
use dredge_core::protocol::status::OperationStatus;
use dredge_core::protocol::{Incarnation, Millis, OperationId, View, metrics};
use dredge_core::settings::Settings;
use dredge_core::units::millis;
use dredge_core::{Error, ErrorCode, Result};
use serde::Deserialize;
use tokio::task::JoinSet;
use tracing::{info, warn};

use crate::auto::Auto;
use crate::board::Board;
use crate::catalog::Catalog;
use crate::chore::Chore;
use crate::cleaner;
use crate::clock::now;
use crate::lender::Lender;
use crate::peers::Peers;
use crate::service::Facilities;
use crate::snapshots::SnapshotCleaner;
use crate::storage::Storage;
use crate::zookeeper::{Interest, Mirror, ZooKeeper};

const RETRY_DELAY: Duration = Duration::from_millis(500);
/// While an operation is active, the rules' retries and deadlines are checked this often.
const TICK: Duration = Duration::from_millis(200);

/// The background service reads whether a run is due at least this often.
const AUTO_POLL_MS: u64 = 30_000;
/// A failed run may have inspected the whole cluster.
const AUTO_RETRY_MS: u64 = 600_000;

const MIN_CLEANUP_RETRY_MS: u64 = 1000;
/// A dropped table can fail a million buckets.
const MAX_FAILURES_LOGGED_AT_ONCE: usize = 20;

/// Fluss's `kv.snapshot.num-retained` and `kv.snapshot.interval`.
#[derive(Clone, Copy, Deserialize)]
pub struct SnapshotSettings {
    retained: u32,
    interval_ms: u64,
}

pub struct CoordinatorDriver {
    rules: Coordinator,
    settings: Settings,
    storage: Storage,
    active: Option<OperationId>,
    /// In all operations since this server started.
    failed_buckets: u64,
    operation_cleanup: Chore,
    snapshot_cleanup: Chore,
    snapshot_cleaner: SnapshotCleaner,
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
        snapshots: SnapshotSettings,
        lender: Lender,
        facilities: &Facilities,
    ) -> Self {
        let Facilities { storage, uploads, peers, board, .. } = facilities.clone();
        board.post(false, metrics::of_operation(&View::default(), 0, now()));
        let cleanup_ms = settings.cleanup_interval_ms;
        // Often enough to be there before each of Fluss's periodic snapshots.
        let retry_ms = match snapshots.interval_ms {
            0 => cleanup_ms,
            interval_ms => (interval_ms / 2).max(MIN_CLEANUP_RETRY_MS),
        };
        Self {
            rules: Coordinator::new(incarnation, snapshots.retained),
            settings,
            storage,
            active: None,
            failed_buckets: 0,
            operation_cleanup: Chore::new("The clean-up of operations", cleanup_ms, cleanup_ms),
            snapshot_cleanup: Chore::new("The clean-up of snapshots", cleanup_ms, retry_ms),
            snapshot_cleaner: SnapshotCleaner { uploads, lender, peers: peers.clone() },
            peers,
            auto: JoinSet::new(),
            auto_due: 0,
            are_servers_ready: true,
            board,
            posted_at: 0,
        }
    }

    pub async fn run(mut self, mut zookeeper: ZooKeeper, is_standby: Arc<AtomicBool>) {
        loop {
            let connection = zookeeper.connected().await;
            let outcome = match Mirror::open(connection, Interest::Everything).await {
                Ok(mirror) => self.follow(mirror, &is_standby).await,
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                warn!("The coordinator waits for ZooKeeper. {error}");
            }
            self.board.post(false, self.board.read().metrics);
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn follow(&mut self, mut mirror: Mirror, is_standby: &AtomicBool) -> Result<()> {
        loop {
            if is_standby.load(Ordering::SeqCst) {
                self.stand_by(&mut mirror, is_standby).await?;
            }
            self.lead(&mut mirror, is_standby).await?;
        }
    }

    /// Fluss's leader runs the operations, so that its settings are the ones that count.
    async fn stand_by(&mut self, mirror: &mut Mirror, is_standby: &AtomicBool) -> Result<()> {
        self.active = None;
        self.auto.abort_all();
        self.auto.detach_all();
        self.board.post(true, metrics::of_operation(&View::default(), self.failed_buckets, now()));
        info!("Dredge is ready, and stands by until this coordinator leads Fluss.");
        while is_standby.load(Ordering::SeqCst) {
            mirror.refresh().await?;
            if let Some(txn) = self.rules.leave_seat(mirror.view()) {
                mirror.commit(txn).await?;
            } else if let Ok(outcome) = tokio::time::timeout(TICK, mirror.changed()).await {
                outcome?;
            }
        }
        Ok(())
    }

    async fn lead(&mut self, mirror: &mut Mirror, is_standby: &AtomicBool) -> Result<()> {
        self.post(mirror);
        info!("Dredge is ready to coordinate.");
        while !is_standby.load(Ordering::SeqCst) {
            mirror.refresh().await?;
            self.note_end(mirror);
            self.clean_up_if_due(mirror);
            self.poll_auto(mirror);
            if now().abs_diff(self.posted_at) >= millis(TICK) {
                self.post(mirror);
            }
            if let Some(action) = self.rules.next(mirror.view(), now()) {
                if let Some(answer) = self.perform(action, mirror).await? {
                    self.rules.observe(answer, mirror.view(), now());
                }
                continue;
            }
            let pause = if self.active.is_some() { TICK } else { Duration::from_secs(1) };
            if let Ok(outcome) = tokio::time::timeout(pause, mirror.changed()).await {
                outcome?;
            }
        }
        Ok(())
    }

    async fn perform(&mut self, action: Action, mirror: &mut Mirror) -> Result<Option<Answer>> {
        let catalog = Catalog(mirror.connection());
        Ok(Some(match action {
            Action::Commit(txn) => {
                if mirror.commit(txn).await? {
                    self.note_failures();
                }
                return Ok(None);
            }
            Action::Reread => return mirror.reread().await.map(|()| None),
            Action::ReadPlan(id) => Answer::Plan(logged(self.storage.read_plan(&id).await)),
            Action::ReadResults(id, name) => {
                Answer::Results(logged(self.storage.read_results(&id, &name).await))
            }
            Action::WriteResults(id, name, file) => {
                Answer::Written(logged(self.storage.write_results(&id, &name, &file).await))
            }
            Action::Locate(targets) => Answer::Located(logged(catalog.locate_work(&targets).await)),
            Action::FindSnapshot(target, snapshot_id) => {
                Answer::Snapshot(logged(catalog.has_snapshot(&target, snapshot_id).await))
            }
        }))
    }

    /// A bucket's own server may be gone, or may never have had the bucket.
    fn note_failures(&mut self) {
        let Some(id) = &self.active else { return };
        let failures = self.rules.failures_in_commit();
        self.failed_buckets += failures.len() as u64;
        for error in failures.iter().take(MAX_FAILURES_LOGGED_AT_ONCE) {
            warn!("Operation {id}: a bucket has failed as {}. {error}", error.code);
        }
        if let more @ 1.. = failures.len().saturating_sub(MAX_FAILURES_LOGGED_AT_ONCE) {
            warn!("Operation {id}: {more} more have failed. See 'dredge cluster buckets {id}'.");
        }
    }

    fn note_end(&mut self, mirror: &Mirror) {
        let view = mirror.view();
        if view.check_understood().is_err() {
            return;
        }
        let active = view.control().map(|(control, _)| control.id.clone());
        if let Some(ended) = self.active.take().filter(|id| Some(id) != active.as_ref()) {
            log_end(&ended, view);
            self.operation_cleanup.run_soon();
            self.snapshot_cleanup.run_soon();
        }
        self.active = active;
    }

    fn post(&mut self, mirror: &Mirror) {
        self.posted_at = now();
        self.board.check(mirror.view());
        let metrics = metrics::of_operation(mirror.view(), self.failed_buckets, self.posted_at);
        self.board.post(true, metrics);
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

    fn clean_up_if_due(&mut self, mirror: &Mirror) {
        let Some(fence) = self.rules.fence(mirror.view()) else { return };
        self.operation_cleanup.run_if_due(|| {
            let (zookeeper, storage) = (mirror.connection().clone(), self.storage.clone());
            let retention = self.settings.retention;
            async move {
                cleaner::sweep(&zookeeper, &storage, fence, retention).await?;
                Ok(true)
            }
        });
        self.snapshot_cleanup.run_if_due(|| {
            let (zookeeper, cleaner) = (mirror.connection().clone(), self.snapshot_cleaner.clone());
            async move { cleaner.sweep(&zookeeper).await }
        });
    }
}

fn log_end(id: &OperationId, view: &View) {
    let Some(operation) = view.operation().filter(|operation| operation.id == *id) else {
        return info!("Operation {id} has ended. See 'dredge cluster get {id}'.");
    };
    let status = OperationStatus::new(operation, view, now());
    let OperationStatus { compaction_status: state, total, succeeded, failed, .. } = status;
    let summary = format!(
        "Operation {id} has ended as {state}: of {total} buckets, {succeeded} succeeded and \
         {failed} failed."
    );
    match status.first_error {
        Some(error) => warn!("{summary} The first error: {error}"),
        None => info!("{summary}"),
    }
}

fn logged<T>(outcome: Result<T>) -> Result<T> {
    outcome.inspect_err(|error| warn!("{error}"))
}
