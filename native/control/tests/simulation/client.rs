//! Operators, and the servers that act on their requests. Each read and write is its own step.

use std::collections::BTreeMap;

use dredge_control::api::{CompactionInfo, OperationId, Request, RequestKey};
use dredge_control::records::{
    ActiveNode, BucketResult, Choice, IdempotencyRecord, Node, Operation, Plan, ResultFile, Stored,
    Txn, Write,
};
use dredge_control::rules::admission::{Admission, Steering, Submission, steer};

use crate::world::{Env, Sabotage};

pub enum Client {
    Submitting(Submission),
    Admitting(Submission, Option<Stored<ActiveNode>>),
    /// Then submits again, as a client does when it has not heard back.
    Claiming(Submission, Txn),
    Steering(Txn),
    Reading(Operation),
}

impl Client {
    pub fn submit(request: Request, is_automatic: bool, env: &mut Env) -> Self {
        let key = RequestKey::new(&env.fluss.new_id().to_string()).unwrap();
        let schedule = is_automatic.then(|| "another".to_owned());
        Self::Submitting(Submission { key, request, submitter: "ada".to_owned(), schedule })
    }

    pub fn steer(change: Steering, env: &Env) -> Option<Self> {
        let active = env.zookeeper.read(&Node::Active);
        steer(active.as_ref(), &status(&active_operation(env)?, env), change)
            .ok()?
            .map(Self::Steering)
    }

    pub fn read(env: &Env) -> Option<Self> {
        active_operation(env).map(Self::Reading)
    }

    /// `None` when the request has had its answer.
    pub fn step(self, env: &mut Env) -> Option<Self> {
        match self {
            Self::Submitting(submission) => {
                Some(Self::Admitting(submission, env.zookeeper.read(&Node::Active)))
            }
            Self::Admitting(submission, active) => admit(submission, active, env),
            Self::Claiming(submission, mut txn) => {
                if env.is(Sabotage::ClaimWithoutCompare) {
                    ignore_versions(&mut txn, env);
                }
                match env.fault(0.1) {
                    true => env.late_writes.push((None, txn)),
                    false => drop(env.commit(None, &txn)),
                }
                Some(Self::Submitting(submission))
            }
            Self::Steering(txn) => {
                env.commit(None, &txn);
                None
            }
            Self::Reading(operation) => {
                env.checks.status_read(&status(&operation, env));
                None
            }
        }
    }
}

fn active_operation(env: &Env) -> Option<Operation> {
    env.zookeeper.read(&Node::Operation(env.active_id()?))?.value.ok()
}

pub fn status(operation: &Operation, env: &Env) -> CompactionInfo {
    CompactionInfo::new(operation, &env.zookeeper.state(), env.now)
}

fn admit(
    submission: Submission,
    active: Option<Stored<ActiveNode>>,
    env: &mut Env,
) -> Option<Client> {
    if let Some(idempotency) =
        env.zookeeper.read::<IdempotencyRecord>(&Node::Idempotency(submission.key.clone()))
    {
        env.checks.answered(&submission.request, &idempotency.value.unwrap().operation);
        return None;
    }
    let txn = match submission.admit(active.as_ref(), env.now) {
        Ok(Admission::Join(txn)) => {
            env.checks.saw("identical request");
            txn
        }
        Ok(Admission::Preempt(txn)) => txn,
        Ok(Admission::Vacant(vacancy)) => {
            let id = env.new_id();
            let options = &submission.request.options;
            let plan = match &options.continues {
                Some(earlier) => {
                    let plan: Plan = env.storage.read(earlier, "plan").ok()?;
                    let results = results(earlier, env)?;
                    let rest = match options.erases {
                        true => plan.repeated(&results, &env.fluss.plan()),
                        false => plan.unfinished(&results),
                    };
                    Some(rest).filter(|plan| plan.total() > 0)?
                }
                None => env.fluss.plan(),
            };
            let choice = Choice { plan: plan.clone(), ..Choice::default() };
            let txn = submission.claim(&vacancy, id.clone(), &choice, None, env.now);
            env.storage.write(&id, "plan", &plan);
            for (bucket, state) in env.fluss.buckets.iter().filter(|_| options.erases) {
                env.deleted_before.insert((id.clone(), *bucket), state.copies.log_end);
            }
            env.checks.planned(id, submission.key.clone(), plan);
            txn
        }
        Ok(Admission::Wait(_)) | Err(_) => {
            env.checks.saw("refused request");
            return None;
        }
    };
    Some(Client::Claiming(submission, txn))
}

pub fn results(id: &OperationId, env: &Env) -> Option<BTreeMap<u32, BucketResult>> {
    let mut results = BTreeMap::new();
    let mut next = env.checks.operations[id].results.clone();
    while let Some(name) = next {
        let file: ResultFile = env.storage.read(id, &name).ok()?;
        results.extend(file.results.into_iter().map(|result| (result.index, result)));
        next = file.previous;
    }
    Some(results)
}

fn ignore_versions(txn: &mut Txn, env: &Env) {
    for (node, write) in &mut txn.writes {
        if let Write::Set { version, .. } = write {
            *version = env.zookeeper.nodes[node].version;
        }
    }
}
