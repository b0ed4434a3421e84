//! Operators, and the servers that act on their requests. Each read and write is its own step.

use dredge_core::protocol::control::{Admission, Submission, cancel};
use dredge_core::protocol::status::OperationStatus;
use dredge_core::protocol::{
    Active, Node, Operation, OperationId, Receipt, Stored, Txn, View, Write,
};
use dredge_core::request::{Request, RequestKey};

use crate::world::{Env, Sabotage};

pub enum Client {
    Submitting(RequestKey, Request),
    Admitting(RequestKey, Request, Option<Stored<Active>>),
    /// Then submits again, as a client does when it has not heard back.
    Claiming(RequestKey, Request, Txn),
    Cancelling(Txn),
    Reading(Operation),
}

impl Client {
    pub fn submit(request: Request, env: &mut Env) -> Self {
        Self::Submitting(RequestKey::new(&env.fluss.new_id().to_string()).unwrap(), request)
    }

    pub fn cancel(env: &Env) -> Option<Self> {
        let active = env.zookeeper.read(&Node::Active);
        cancel(active.as_ref(), &env.active_id()?).map(Self::Cancelling)
    }

    pub fn read(env: &Env) -> Option<Self> {
        let stored = env.zookeeper.read(&Node::Operation(env.active_id()?))?;
        stored.value.ok().map(Self::Reading)
    }

    /// `None` when the request has had its answer.
    pub fn step(self, env: &mut Env) -> Option<Self> {
        match self {
            Self::Submitting(key, request) => {
                Some(Self::Admitting(key, request, env.zookeeper.read(&Node::Active)))
            }
            Self::Admitting(key, request, active) => admit(key, request, active, env),
            Self::Claiming(key, request, mut txn) => {
                if env.is(Sabotage::ClaimWithoutCompare) {
                    ignore_versions(&mut txn, env);
                }
                match env.fault(0.1) {
                    true => env.late_writes.push((None, txn)),
                    false => drop(env.commit(None, &txn)),
                }
                Some(Self::Submitting(key, request))
            }
            Self::Cancelling(txn) => {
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

pub fn status(operation: &Operation, env: &Env) -> OperationStatus {
    let mut view = View::default();
    env.zookeeper.all_for(None).iter().for_each(|node| env.zookeeper.read_into(&mut view, node));
    OperationStatus::new(operation, &view, env.now)
}

fn admit(
    key: RequestKey,
    request: Request,
    active: Option<Stored<Active>>,
    env: &mut Env,
) -> Option<Client> {
    if let Some(receipt) = env.zookeeper.read::<Receipt>(&Node::Receipt(key.clone())) {
        env.checks.answered(&request, &receipt.value.unwrap().operation);
        return None;
    }
    let submission =
        Submission { key: key.clone(), request: request.clone(), submitter: "ada".to_owned() };
    let txn = match submission.admit(active.as_ref(), env.now) {
        Ok(Admission::Join(txn)) => {
            env.checks.saw("identical request");
            txn
        }
        Ok(Admission::Vacant(vacancy)) => {
            let id = OperationId::new(env.now, &std::array::from_fn(|_| env.random.u8(..)));
            let plan = env.fluss.plan();
            let txn = submission.claim(&vacancy, id.clone(), plan.total(), env.now);
            env.storage.write(&id, "plan", &plan);
            env.checks.planned(id, key.clone(), plan);
            txn
        }
        Err(_) => {
            env.checks.saw("refused request");
            return None;
        }
    };
    Some(Client::Claiming(key, request, txn))
}

fn ignore_versions(txn: &mut Txn, env: &Env) {
    for (node, write) in &mut txn.writes {
        if let Write::Set { version, .. } = write {
            *version = env.zookeeper.nodes[node].version;
        }
    }
}
