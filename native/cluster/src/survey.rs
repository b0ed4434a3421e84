//! Looks at buckets on their leaders, and changes nothing.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use dredge_core::planner::Survey;
use dredge_core::protocol::coordinator::Location;
use dredge_core::protocol::inspection::Sighting;
use dredge_core::protocol::{BucketId, Plan, ServerId, Target};
use dredge_core::request::Command;
use dredge_core::units::millis;
use dredge_core::{Error, ErrorCode, Result};

use crate::catalog::Catalog;
use crate::host::{Fluss, Peer};
use crate::peers::Peers;
use crate::zookeeper::Connection;

const LOOKUP_BATCH: usize = 4096;
const BUCKETS_PER_REQUEST: usize = 256;
/// A server answers with what it has after this time, so that a silent one shows soon.
const REQUEST_WORK: Duration = Duration::from_secs(3);
const REQUEST_PATIENCE: Duration = Duration::from_secs(8);

/// Gives `take` every bucket of the plan once, with an error for those that were not seen.
pub async fn survey(
    zookeeper: &Connection,
    peers: &Peers,
    plan: &Plan,
    disk_budget: u64,
    deadline: Instant,
    take: &mut (dyn FnMut(Target, Result<Sighting>) + Send),
) -> Result<()> {
    let servers = peers.all(zookeeper).await?.into_iter().filter_map(|peer| Some((peer.id?, peer)));
    let mut servers: BTreeMap<ServerId, Result<Peer>> =
        servers.map(|(id, peer)| (id, Ok(peer))).collect();
    let mut targets = plan.targets().peekable();
    while targets.peek().is_some() && Instant::now() < deadline {
        let batch: Vec<Target> = targets.by_ref().take(LOOKUP_BATCH).collect();
        let mut queues = BTreeMap::<ServerId, VecDeque<Target>>::new();
        for ((_, location), target) in
            Catalog(zookeeper).locate(&batch).await?.into_iter().zip(batch)
        {
            match location {
                Location::Leader(id) if servers.contains_key(&id) => {
                    queues.entry(id).or_default().push_back(target)
                }
                Location::Dropped => {}
                _ => take(target, Err(unseen("It has no leader."))),
            }
        }
        loop {
            queues.retain(|id, queue| {
                if let Some(Err(error)) = servers.get(id) {
                    queue.drain(..).for_each(|target| take(target, Err(error.clone())));
                }
                !queue.is_empty()
            });
            let time_left = deadline.saturating_duration_since(Instant::now());
            if queues.is_empty() || time_left < REQUEST_WORK {
                break;
            }
            let question = |(id, queue): (&ServerId, &VecDeque<Target>)| {
                let buckets = queue.iter().take(BUCKETS_PER_REQUEST).map(Target::id).collect();
                let patience_ms = millis(REQUEST_WORK.min(time_left / 2));
                Some((
                    servers.get(id)?.clone().ok()?,
                    Command::Survey { buckets, disk_budget, patience_ms },
                ))
            };
            let questions = queues.iter().filter_map(question).collect();
            let answers = peers
                .ask::<Vec<Result<Sighting>>>(questions, REQUEST_PATIENCE.min(time_left))
                .await?;
            for ((id, queue), answer) in queues.iter_mut().zip(answers) {
                match answer
                    .and_then(|answer| answer.ok_or_else(|| unseen("It does not run Dredge.")))
                {
                    Ok(sightings) => {
                        let seen = queue.drain(..sightings.len().min(queue.len()));
                        seen.zip(sightings).for_each(|(target, sighting)| take(target, sighting));
                    }
                    Err(error) => {
                        drop(servers.insert(
                            *id,
                            Err(unseen(&format!("Its leader is server {id}. {error}"))),
                        ))
                    }
                }
            }
        }
        queues.into_values().flatten().for_each(|target| take(target, Err(out_of_time())));
    }
    targets.for_each(|target| take(target, Err(out_of_time())));
    Ok(())
}

/// The leader's side. It gives the first of the buckets, as many as it has time for and at least one.
pub fn look_at(
    fluss: &dyn Fluss,
    buckets: &[BucketId],
    disk_budget: u64,
    deadline: Instant,
) -> Vec<Result<Sighting>> {
    let look = |bucket: &BucketId| {
        let tablet = fluss.open(*bucket)?;
        let lsm = fluss.look();
        fluss.close()?;
        let lsm = lsm?;
        let survey = Survey::of(&lsm, tablet.rows, disk_budget)?;
        Ok(Sighting {
            survey,
            log_offset: tablet.log_offset,
            snapshot_bytes: tablet.snapshot_bytes,
            has_unflushed_rows: lsm.has_unflushed(),
        })
    };
    let explain = |error: Error| match error.code {
        ErrorCode::Interrupted => unseen("Its leader is changing, or is still restoring it."),
        _ => error,
    };
    let in_time = buckets
        .iter()
        .enumerate()
        .take_while(|(count, _)| *count == 0 || Instant::now() < deadline);
    in_time.map(|(_, bucket)| look(bucket).map_err(explain)).collect()
}

fn unseen(why: &str) -> Error {
    Error::new(ErrorCode::Unavailable, why)
}

fn out_of_time() -> Error {
    unseen("The time ran out. Inspect a smaller scope.")
}
