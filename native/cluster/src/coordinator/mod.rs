//! Carries out what the coordinator's rules decide.

mod operation_cleaner;
mod periodic;
mod scheduler;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use dredge_control::api::{CompactionInfo, OperationId};
use dredge_control::records::{Definition, Incarnation, ZkState};
use dredge_control::rules::coordinator::{Coordinator, CoordinatorAction, Observation};
use dredge_control::rules::metrics;
use dredge_control::rules::schedule::next_task;
use dredge_control::settings::ServerSettings;
use dredge_core::time::Millis;
use dredge_core::units::millis;
use dredge_core::{Error, Result};
use serde::Deserialize;
use tokio::task::JoinSet;
use tracing::{info, warn};

use crate::clock::now;
use crate::context::ServerContext;
use crate::fluss::{Catalog, Peers};
use crate::metrics::SharedMetrics;
use crate::snapshot_cleaner::SnapshotCleaner;
use crate::storage::Storage;
use crate::zookeeper::{Interest, ZkCache, ZooKeeper};
use periodic::PeriodicTask;
use scheduler::Scheduler;

const RETRY_DELAY: Duration = Duration::from_millis(500);
/// While an operation is active, the rules' retries and deadlines are checked this often.
const TICK: Duration = Duration::from_millis(200);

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
    settings: ServerSettings,
    storage: Storage,
    active: Option<OperationId>,
    /// In all operations since this server started.
    failed_buckets: u64,
    operation_cleanup: PeriodicTask,
    snapshot_cleanup: PeriodicTask,
    snapshot_cleaner: SnapshotCleaner,
    peers: Peers,
    built_in: Option<Definition>,
    /// One at a time.
    schedule_task: JoinSet<Result<()>>,
    schedules_polled_at: Millis,
    metrics: SharedMetrics,
    posted_at: Millis,
}

impl CoordinatorDriver {
    pub fn new(
        incarnation: Incarnation,
        settings: ServerSettings,
        snapshots: SnapshotSettings,
        snapshot_cleaner: SnapshotCleaner,
        context: &ServerContext,
    ) -> Result<Self> {
        let ServerContext { storage, peers, metrics, .. } = context.clone();
        metrics.post(false, metrics::of_coordinator(&ZkState::default(), 0, now()));
        let cleanup_ms = settings.cleanup_interval_ms;
        // Often enough to be there before each of Fluss's periodic snapshots.
        let retry_ms = match snapshots.interval_ms {
            0 => cleanup_ms,
            interval_ms => (interval_ms / 2).max(MIN_CLEANUP_RETRY_MS),
        };
        Ok(Self {
            rules: Coordinator::new(incarnation, snapshots.retained),
            built_in: settings.auto.definition()?,
            settings,
            storage,
            active: None,
            failed_buckets: 0,
            operation_cleanup: PeriodicTask::new(
                "The clean-up of operations",
                cleanup_ms,
                cleanup_ms,
            ),
            snapshot_cleanup: PeriodicTask::new("The clean-up of snapshots", cleanup_ms, retry_ms),
            snapshot_cleaner,
            peers,
            schedule_task: JoinSet::new(),
            schedules_polled_at: 0,
            metrics,
            posted_at: 0,
        })
    }

    pub async fn run(mut self, mut zookeeper: ZooKeeper, is_standby: Arc<AtomicBool>) {
        loop {
            let connection = zookeeper.connected().await;
            let outcome = match ZkCache::open(connection, Interest::Everything).await {
                Ok(cache) => self.follow(cache, &is_standby).await,
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                warn!("The coordinator waits for ZooKeeper. {error}");
            }
            self.metrics.post(false, self.metrics.read().metrics);
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn follow(&mut self, mut cache: ZkCache, is_standby: &AtomicBool) -> Result<()> {
        loop {
            if is_standby.load(Ordering::SeqCst) {
                self.stand_by(&mut cache, is_standby).await?;
            }
            self.lead(&mut cache, is_standby).await?;
        }
    }

    /// Fluss's leader runs the operations, so that its settings are the ones that count.
    async fn stand_by(&mut self, cache: &mut ZkCache, is_standby: &AtomicBool) -> Result<()> {
        self.active = None;
        self.schedule_task.abort_all();
        self.schedule_task.detach_all();
        self.metrics
            .post(true, metrics::of_coordinator(&ZkState::default(), self.failed_buckets, now()));
        info!("Dredge is ready, and stands by until this coordinator leads Fluss.");
        while is_standby.load(Ordering::SeqCst) {
            cache.refresh().await?;
            if let Some(txn) = self.rules.resign(cache.zk()) {
                cache.commit(txn).await?;
            } else if let Ok(outcome) = tokio::time::timeout(TICK, cache.changed()).await {
                outcome?;
            }
        }
        Ok(())
    }

    async fn lead(&mut self, cache: &mut ZkCache, is_standby: &AtomicBool) -> Result<()> {
        self.post(cache);
        info!("Dredge is ready to coordinate.");
        while !is_standby.load(Ordering::SeqCst) {
            cache.refresh().await?;
            self.note_end(cache);
            self.clean_up_if_due(cache);
            self.poll_schedules(cache);
            if now().abs_diff(self.posted_at) >= millis(TICK) {
                self.post(cache);
            }
            if let Some(action) = self.rules.next(cache.zk(), now()) {
                if let Some(answer) = self.perform(action, cache).await? {
                    self.rules.observe(answer, cache.zk(), now());
                }
                continue;
            }
            let is_busy = self.active.is_some() || !self.schedule_task.is_empty();
            let pause = if is_busy { TICK } else { Duration::from_secs(1) };
            if let Ok(outcome) = tokio::time::timeout(pause, cache.changed()).await {
                outcome?;
            }
        }
        Ok(())
    }

    async fn perform(
        &mut self,
        action: CoordinatorAction,
        cache: &mut ZkCache,
    ) -> Result<Option<Observation>> {
        let catalog = Catalog(cache.connection());
        Ok(Some(match action {
            CoordinatorAction::Commit(txn) => {
                if cache.commit(txn).await? {
                    self.note_failures();
                }
                return Ok(None);
            }
            CoordinatorAction::Reread => return cache.reread().await.map(|()| None),
            CoordinatorAction::ReadPlan(id) => {
                Observation::Plan(logged(self.storage.read_plan(&id).await))
            }
            CoordinatorAction::ReadResults(id, name) => {
                Observation::Results(logged(self.storage.read_results(&id, &name).await))
            }
            CoordinatorAction::WriteResults(id, name, file) => {
                Observation::Written(logged(self.storage.write_results(&id, &name, &file).await))
            }
            CoordinatorAction::Locate(targets) => {
                Observation::Located(logged(catalog.locate_work(&targets).await))
            }
            CoordinatorAction::FindSnapshot(target, snapshot_id) => {
                Observation::Snapshot(logged(catalog.has_snapshot(&target, snapshot_id).await))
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

    fn note_end(&mut self, cache: &ZkCache) {
        let zk = cache.zk();
        if zk.check_understood().is_err() {
            return;
        }
        let active = zk.active().map(|(active, _)| active.id.clone());
        if let Some(ended) = self.active.take().filter(|id| Some(id) != active.as_ref()) {
            log_end(&ended, zk);
            self.operation_cleanup.run_soon();
            self.snapshot_cleanup.run_soon();
        }
        self.active = active;
    }

    fn post(&mut self, cache: &ZkCache) {
        self.posted_at = now();
        self.metrics.check(cache.zk());
        let metrics = metrics::of_coordinator(cache.zk(), self.failed_buckets, self.posted_at);
        self.metrics.post(true, metrics);
    }

    fn poll_schedules(&mut self, cache: &ZkCache) {
        // A task that changes nothing must not make a busy loop.
        if now().abs_diff(self.schedules_polled_at) < millis(TICK) {
            return;
        }
        self.schedules_polled_at = now();
        if let Some(joined) = self.schedule_task.try_join_next()
            && let Err(error) = joined.unwrap_or_else(|it| Err(Error::internal(it.to_string())))
        {
            warn!("The schedules will try again. {error}");
        }
        if self.schedule_task.is_empty()
            && let Some(fence) = self.rules.fence(cache.zk())
            && let Some(task) = next_task(cache.zk(), self.built_in.as_ref(), fence, now())
        {
            let scheduler = Scheduler {
                zookeeper: cache.connection().clone(),
                storage: self.storage.clone(),
                peers: self.peers.clone(),
            };
            self.schedule_task.spawn(async move { scheduler.perform(task).await });
        }
    }

    fn clean_up_if_due(&mut self, cache: &ZkCache) {
        let Some(fence) = self.rules.fence(cache.zk()) else { return };
        self.operation_cleanup.run_if_due(|| {
            let zookeeper = cache.connection().clone();
            let storage = self.storage.clone();
            let retention = self.settings.retention;
            async move {
                operation_cleaner::sweep(&zookeeper, &storage, fence, retention).await?;
                Ok(true)
            }
        });
        self.snapshot_cleanup.run_if_due(|| {
            let zookeeper = cache.connection().clone();
            let cleaner = self.snapshot_cleaner.clone();
            async move { cleaner.sweep(&zookeeper).await }
        });
    }
}

fn log_end(id: &OperationId, zk: &ZkState) {
    let Some(operation) = zk.operation().filter(|operation| operation.id == *id) else {
        return info!("Operation {id} has ended. See 'dredge cluster get {id}'.");
    };
    let status = CompactionInfo::new(operation, zk, now());
    let CompactionInfo { compaction_status: state, total, succeeded, failed, .. } = status;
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
