//! A CoordinatorServer process.

use dredge_control::records::ResultFile;
use dredge_control::rules::coordinator::{Coordinator, CoordinatorAction, Observation};
use dredge_core::{Error, ErrorCode, Result};

use crate::fluss::id_of;
use crate::link::{Link, State};
use crate::scheduler::Scheduler;
use crate::world::{Env, Sabotage};

pub struct CoordinatorProcess {
    rules: Coordinator,
    scheduler: Scheduler,
    pub link: Link,
    /// Decided, and carried out in a later step.
    action: Option<CoordinatorAction>,
}

impl CoordinatorProcess {
    pub fn start(env: &mut Env) -> Self {
        let rules = Coordinator::new(format!("c{}", env.fluss.new_id()), 2);
        Self { rules, scheduler: Scheduler::default(), link: Link::new(None, env), action: None }
    }

    pub fn step(&mut self, env: &mut Env) {
        let now = if env.is(Sabotage::IgnoreTheDeadline) { 0 } else { env.now };
        if let Some(action) = self.action.take() {
            if env.fault(0.2) {
                self.action = Some(action);
                return;
            }
            let answer = answer(action, env);
            self.rules.observe(answer, &self.link.zk, now);
        }
        if self.link.step(env) == State::Ready {
            if let Some(txn) =
                self.scheduler.step(&self.link.zk, self.rules.fence(&self.link.zk), env)
            {
                self.link.commit(txn);
            }
            match self.rules.next(&self.link.zk, now) {
                Some(CoordinatorAction::Commit(txn)) => self.link.commit(txn),
                Some(CoordinatorAction::Reread) => self.link.reread(env),
                action => self.action = action,
            }
        }
    }
}

fn answer(action: CoordinatorAction, env: &mut Env) -> Observation {
    match action {
        CoordinatorAction::ReadPlan(id) => {
            Observation::Plan(storage(env).and_then(|()| env.storage.read(&id, "plan")))
        }
        CoordinatorAction::ReadResults(id, name) => {
            env.checks.saw("results read back");
            let mut file: Result<ResultFile> =
                storage(env).and_then(|()| env.storage.read(&id, &name));
            if let (Ok(file), true) = (&mut file, env.is(Sabotage::ForgetResults)) {
                file.results.clear();
            }
            Observation::Results(file)
        }
        CoordinatorAction::WriteResults(id, name, file) => {
            let outcome = storage(env);
            // A write that reports failure may still have happened.
            if outcome.is_ok() || env.fault(0.5) {
                let name = if env.is(Sabotage::ReuseFileNames) { "results" } else { &name };
                let is_new = env.storage.write(&id, name, &file);
                env.checks.file_written(name, is_new);
            }
            Observation::Written(outcome)
        }
        CoordinatorAction::Locate(targets) => Observation::Located(flaky(env).map(|()| {
            let locate = |target| env.fluss.locate(id_of(target));
            targets
                .iter()
                .map(|target| (target.index, locate(target), Default::default()))
                .collect()
        })),
        CoordinatorAction::FindSnapshot(target, id) => {
            let is_found = env.fluss.snapshot(id_of(&target), id).is_some();
            env.checks.saw(if is_found {
                "noted snapshot found"
            } else {
                "noted snapshot missing"
            });
            Observation::Snapshot(flaky(env).map(|()| is_found || env.is(Sabotage::TrustTheNote)))
        }
        CoordinatorAction::Commit(_) | CoordinatorAction::Reread => {
            unreachable!("these go through the link")
        }
    }
}

fn storage(env: &mut Env) -> Result<()> {
    if env.storage.is_down { Err(unavailable()) } else { flaky(env) }
}

fn flaky(env: &mut Env) -> Result<()> {
    if env.fault(0.05) { Err(unavailable()) } else { Ok(()) }
}

fn unavailable() -> Error {
    Error::new(ErrorCode::Unavailable, "simulated")
}
