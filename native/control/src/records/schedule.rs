//! A schedule's node in ZooKeeper. After its creation only the coordinator writes it.

use std::fmt;

use dredge_core::time::Millis;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{OperationId, Request, Share};
use crate::unknown::{UnknownFields, keep_unknown_fields};

/// Names the node. A schedule that is added again gets another, so no old write can reach it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ScheduleId {
    BuiltIn,
    Added(OperationId),
}

impl fmt::Display for ScheduleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("auto"),
            Self::Added(id) => id.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Schedule {
    pub name: String,
    pub definition: Definition,
    pub creator: Creator,
    pub create_time: Millis,
    pub state: ScheduleState,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Schedule);

impl Schedule {
    pub fn new(name: &str, definition: Definition, creator: Creator, now: Millis) -> Self {
        Self {
            name: name.to_owned(),
            definition,
            creator,
            create_time: now,
            state: ScheduleState::default(),
            unknown: UnknownFields::default(),
        }
    }

    /// The operation and the remote folder that clean-up must leave.
    pub fn needs(&self) -> impl Iterator<Item = &OperationId> {
        let operation = self.state.operation.iter().filter(|_| self.state.is_unsettled);
        operation.map(|(id, _)| id).chain(&self.state.backlog)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub request: Request,
    /// Only the built-in schedule has this.
    pub auto: Option<AutoChoice>,
}

/// The `dredge.auto.*` settings that no option can say.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AutoChoice {
    pub threshold: Share,
    pub min_gain_bytes: u64,
    pub max_buckets: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Creator {
    pub name: String,
    /// What Fluss's authorizer needs to know of their connection. It holds no secret. The built-in
    /// schedule has none, and every right.
    pub session: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleState {
    pub rounds: u64,
    /// When the latest round began.
    pub round_time: Option<Millis>,
    /// What a MIGRATE's round aims at.
    pub layout: Option<String>,
    /// When the round can go on. `None` once it is over.
    pub retry_time: Option<Millis>,
    /// Nothing starts before this time, for this reason.
    pub hold: Option<(Millis, String)>,
    /// Its latest operation, and when that began.
    pub operation: Option<(OperationId, Millis)>,
    /// Whether the backlog has yet to learn how that operation ended.
    pub is_unsettled: bool,
    /// The remote folder of the backlog, unless that is empty.
    pub backlog: Option<OperationId>,
    pub remaining: u32,
    pub set_aside: u32,
    pub set_aside_names: Vec<String>,
    pub last_result: Option<LastResult>,
    pub last_success_time: Option<Millis>,
    /// Operations, and tries to start one.
    pub failures_in_a_row: u32,
    pub bytes_freed: u64,
    /// When one of its operations last made way for a person's.
    pub preempt_time: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastResult {
    pub time: Millis,
    pub text: String,
}
