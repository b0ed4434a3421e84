//! A coordinator's part that runs the schedules. Deciding, reading and writing are separate steps.

use dredge_control::api::{BucketAnalysis, RequestKey};
use dredge_control::records::{Backlog, Choice, Node, Operation, Txn, ZkState};
use dredge_control::rules::coordinator::Location;
use dredge_control::rules::schedule::{Change, Ending, Round, Task, Turn, next_task};
use dredge_control::rules::selection::Sighting;
use dredge_core::{Error, Result};

use crate::client::results;
use crate::fluss::id_of;
use crate::world::{Env, Sabotage};

#[derive(Default)]
pub struct Scheduler {
    task: Option<Task>,
    txn: Option<Txn>,
}

impl Scheduler {
    /// Gives the write to send, once it has got that far.
    pub fn step(&mut self, zk: &ZkState, fence: Option<Txn>, env: &mut Env) -> Option<Txn> {
        if self.task.is_none() && self.txn.is_none() && !zk.schedules.is_empty() {
            let mut zk = zk.clone();
            for stored in zk.schedules.values_mut().filter(|_| env.is(Sabotage::IgnoreTheWindow)) {
                stored.value.as_mut().unwrap().definition.request.options.window = None;
            }
            self.task = next_task(&zk, None, fence?, env.now);
        }
        if let Some(task) = self.task.take_if(|_| !env.fault(0.3)) {
            let (outcome, turn) = match task {
                Task::Settle(turn) => (settle(&turn, env).map(Some), turn),
                Task::Start(turn) => (start(&turn, env), turn),
                Task::Commit(txn) => {
                    env.checks.saw("turn ended");
                    return Some(txn);
                }
                Task::Install(_) => unreachable!("there is no built-in schedule"),
            };
            self.txn = match outcome {
                Ok(change) => change.map(|change| store(change, env)),
                Err(error) => Some(turn.fail(&error, env.now)),
            };
        }
        self.txn.take_if(|_| !env.fault(0.3))
    }
}

fn settle(turn: &Turn, env: &mut Env) -> Result<Change> {
    let backlog = backlog(turn, env)?.filter(|_| !env.is(Sabotage::ForgetTheBacklog));
    let (id, _) = turn.schedule.state.operation.as_ref().unwrap();
    let operation: Operation = env.zookeeper.read(&Node::Operation(id.clone())).unwrap().value?;
    let results = results(id, env).filter(|_| !env.is(Sabotage::SettleWithoutResults));
    let plan = env.storage.read(id, "plan")?;
    let ending = Ending { operation, plan, results: results.unwrap_or_default() };
    Ok(turn.settle(Some(ending), Some(backlog.unwrap_or_default()), env.new_id(), env.now))
}

fn start(turn: &Turn, env: &mut Env) -> Result<Option<Change>> {
    let mut round = Round::new(turn, backlog(turn, env)?, None);
    let plan = match round.unfinished() {
        Some(plan) => plan.only(|target| !env.fluss.is_dropped(id_of(target))),
        None => env.fluss.plan(),
    };
    for target in plan.targets().filter(|_| round.needs_analysis()).collect::<Vec<_>>() {
        let analysis = match env.fluss.locate(id_of(&target)) {
            Location::Leader(_) => Ok(BucketAnalysis { last_write: Some(0), ..Default::default() }),
            _ => Err(Error::unavailable("simulated")),
        };
        round.see(&Sighting { target, leader: None, analysis }, env.now);
    }
    let active = env.zookeeper.read(&Node::Active);
    round.start(Choice { plan, ..Choice::default() }, active.as_ref(), env.new_id(), env.now)
}

fn backlog(turn: &Turn, env: &mut Env) -> Result<Option<Backlog>> {
    if env.storage.is_down || env.fault(0.05) {
        return Err(Error::unavailable("simulated"));
    }
    let stored = turn.schedule.state.backlog.as_ref().map(|id| env.storage.read(id, "backlog"));
    stored.unwrap_or(Ok(Backlog::default())).map(Some)
}

fn store(Change { id, backlog, plan, txn, .. }: Change, env: &mut Env) -> Txn {
    if let Some(backlog) = backlog {
        env.storage.write(&id, "backlog", &backlog);
    }
    if let Some(plan) = plan {
        env.storage.write(&id, "plan", &plan);
        env.checks.planned(id.clone(), RequestKey::new(&id.to_string()).unwrap(), plan);
    }
    txn
}
