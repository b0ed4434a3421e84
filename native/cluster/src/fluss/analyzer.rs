//! Looks at buckets on their leaders, and changes nothing.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use dredge_control::api::{BucketAnalysis, Command, ServerId};
use dredge_control::records::{Plan, Target};
use dredge_control::rules::coordinator::Location;
use dredge_control::rules::selection::Sighting;
use dredge_core::units::millis;
use dredge_core::{Error, Result};

use super::{Catalog, Peer, Peers};
use crate::zookeeper::ZkConnection;

const LOOKUP_BATCH: usize = 4096;
const BUCKETS_PER_REQUEST: usize = 256;
/// A server answers with what it has after this time, so that a silent one shows soon.
const REQUEST_WORK: Duration = Duration::from_secs(3);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(8);

type Take<'a> = dyn FnMut(Sighting) + Send + 'a;

/// Gives `take` every bucket of the plan once, with an error for those that were not seen.
pub async fn analyze(
    zookeeper: &ZkConnection,
    peers: &Peers,
    plan: &Plan,
    disk_budget: u64,
    deadline: Instant,
    take: &mut Take<'_>,
) -> Result<()> {
    let servers = peers.all(zookeeper).await?.into_iter();
    let leaders = servers.filter_map(|peer| Some((peer.id?, LeaderQueue::new(peer)))).collect();
    let mut analyzer = Analyzer { peers, leaders, disk_budget, deadline };
    let mut targets = plan.targets().peekable();
    while targets.peek().is_some() && Instant::now() < deadline {
        let batch: Vec<Target> = targets.by_ref().take(LOOKUP_BATCH).collect();
        let locations = Catalog(zookeeper).locate(&batch).await?;
        for (target, (_, location)) in batch.into_iter().zip(locations) {
            analyzer.enqueue(target, location, take);
        }
        while analyzer.ask_each(take).await? {}
        for leader in analyzer.leaders.values_mut() {
            leader.give_up(&out_of_time(), take);
        }
    }
    targets
        .for_each(|target| take(Sighting { target, leader: None, analysis: Err(out_of_time()) }));
    Ok(())
}

struct Analyzer<'a> {
    peers: &'a Peers,
    leaders: BTreeMap<ServerId, LeaderQueue>,
    disk_budget: u64,
    deadline: Instant,
}

struct LeaderQueue {
    peer: Peer,
    queue: VecDeque<Target>,
    /// Why it is asked no more.
    failure: Option<Error>,
}

impl Analyzer<'_> {
    fn enqueue(&mut self, target: Target, location: Location, take: &mut Take) {
        let leader = match location {
            Location::Leader(id) => self.leaders.get_mut(&id),
            Location::NoLeader => None,
            Location::Dropped => return,
        };
        match leader {
            Some(LeaderQueue { failure: Some(error), peer, .. }) => {
                take(Sighting { target, leader: peer.id, analysis: Err(error.clone()) });
            }
            Some(leader) => leader.queue.push_back(target),
            None => {
                take(Sighting { target, leader: None, analysis: Err(unseen("It has no leader.")) })
            }
        }
    }

    /// One request to every leader that has buckets queued. False if none has, or time is short.
    async fn ask_each(&mut self, take: &mut Take<'_>) -> Result<bool> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let asked: Vec<_> = self.leaders.iter_mut().filter(|(_, l)| !l.queue.is_empty()).collect();
        if asked.is_empty() || time_left < REQUEST_WORK {
            return Ok(false);
        }
        let disk_budget = self.disk_budget;
        let timeout_ms = millis(REQUEST_WORK.min(time_left / 2));
        let mut requests = Vec::new();
        for (_, LeaderQueue { peer, queue, .. }) in &asked {
            let buckets = queue.iter().take(BUCKETS_PER_REQUEST).map(Target::id).collect();
            requests.push((peer.clone(), Command::Analyze { buckets, disk_budget, timeout_ms }));
        }
        let answers = self.peers.ask(requests, REQUEST_TIMEOUT.min(time_left)).await?;
        for ((id, leader), answer) in asked.into_iter().zip(answers) {
            match answer.transpose().unwrap_or_else(|| Err(unseen("It does not run Dredge."))) {
                Ok(analyses) => leader.pass_on(analyses, take),
                Err(error) => {
                    let failure = unseen(&format!("Its leader is server {id}. {error}"));
                    leader.give_up(&failure, take);
                    leader.failure = Some(failure);
                }
            }
        }
        Ok(true)
    }
}

impl LeaderQueue {
    fn new(peer: Peer) -> Self {
        Self { peer, queue: VecDeque::new(), failure: None }
    }

    fn pass_on(&mut self, analyses: Vec<Result<BucketAnalysis>>, take: &mut Take) {
        let seen = self.queue.drain(..analyses.len().min(self.queue.len()));
        let leader = self.peer.id;
        seen.zip(analyses)
            .for_each(|(target, analysis)| take(Sighting { target, leader, analysis }));
    }

    fn give_up(&mut self, why: &Error, take: &mut Take) {
        self.pass_on(vec![Err(why.clone()); self.queue.len()], take);
    }
}

fn unseen(why: &str) -> Error {
    Error::unavailable(why)
}

fn out_of_time() -> Error {
    unseen("The time ran out. Inspect a smaller scope.")
}
