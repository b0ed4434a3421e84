//! What ZooKeeper holds of operations and servers. No record grows with the number of buckets.

use std::collections::BTreeMap;

use dredge_core::time::Millis;
use dredge_core::{Error, ErrorCode, Result, quoted};
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::api::{LeftOut, Mark, OperationId, Request, Revision, ServerId, Stop};
use crate::unknown::{UnknownFields, keep_unknown_fields};

/// A random name for one run of one server process.
pub type Incarnation = String;

/// Names the cluster's one active operation. Only submitting, steering and ending write it. So a
/// reservation that checks its version fails after a cancel, but not after routine progress.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ActiveNode {
    #[serde(rename = "control")]
    pub active: Option<ActiveOperation>,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(ActiveNode);

/// What executors must know of the active operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct ActiveOperation {
    pub id: OperationId,
    pub request: Request,
    pub create_time: Millis,
    pub stop: Option<Stop>,
    /// What `stop-at` meant at submission.
    pub stop_time: Option<Millis>,
    /// What a MIGRATE aims at.
    pub layout: Option<String>,
    /// The rate in effect, which an operator can change.
    pub rate: Option<u64>,
    /// Where the operation stood when it last resumed or changed its rate.
    pub mark: Option<Mark>,
    #[serde(default)]
    pub is_automatic: bool,
    #[serde(default)]
    pub is_paused: bool,
    /// Work that does not stop is given up at once.
    #[serde(default)]
    pub is_abandoning: bool,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(ActiveOperation);

impl ActiveOperation {
    pub fn deadline(&self) -> Millis {
        let timeout = self.create_time.saturating_add(self.request.options.timeout_ms);
        timeout.min(self.stop_time.unwrap_or(Millis::MAX))
    }

    pub(crate) fn allows_steps(&self, now: Millis) -> bool {
        !self.is_paused && self.stop_at(now).is_none()
    }

    /// Why work must stop. The deadline binds even while no coordinator is there to record it.
    pub fn stop_at(&self, now: Millis) -> Option<Stop> {
        self.stop.clone().or_else(|| (now >= self.deadline()).then_some(Stop::Deadline))
    }
}

/// An operation's summary. After its creation only the coordinator writes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Operation {
    pub id: OperationId,
    pub request: Request,
    pub submitter: String,
    #[serde(default)]
    pub is_automatic: bool,
    pub layout: Option<String>,
    /// The rate in effect at the end. The request stays as it was, so that its retries still match.
    pub last_rate: Option<u64>,
    pub create_time: Millis,
    pub total: u32,
    #[serde(default, skip_serializing_if = "LeftOut::is_empty")]
    pub left_out: LeftOut,
    /// The name of the one that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    pub tally: Tally,
    /// The newest result file. Each names the one before it.
    pub results: Option<String>,
    /// In how many tables a server has failed since its last success.
    pub strikes: BTreeMap<ServerId, u32>,
    /// Those failures, by the table's id.
    #[serde(default)]
    pub table_strikes: BTreeMap<ServerId, BTreeMap<i64, u32>>,
    pub persisted_time: Millis,
    /// Names the write that made this version, for a writer whose reply was lost.
    pub token: String,
    pub end: Option<End>,
    #[serde(skip)]
    pub unknown: UnknownFields,
}

keep_unknown_fields!(Operation);

impl Operation {
    /// A continuation leaves out the buckets that have the earlier layout.
    pub fn check_same_layout(&self, layout: Option<&str>) -> Result<()> {
        match self.layout.as_deref().zip(layout) {
            Some((earlier, now)) if earlier != now => Err(Error::new(
                ErrorCode::LayoutsDiffer,
                format!(
                    "Operation {} aimed at {}, but the servers now write {}. Start a MIGRATE \
                     without 'continue'.",
                    self.id,
                    quoted(earlier),
                    quoted(now)
                ),
            )),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct End {
    pub time: Millis,
    /// What became of the buckets that have no result.
    pub stop: Option<Stop>,
}

/// Remembers which operation answered a request id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IdempotencyRecord {
    pub operation: OperationId,
    pub time: Millis,
}

/// The content of the leader node and of the epoch node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeaderNode {
    pub incarnation: Incarnation,
    #[serde(default)]
    pub revision: Revision,
}

/// Exists while a TabletServer's executor has a ZooKeeper session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServerRegistration {
    pub incarnation: Incarnation,
    pub threads: u32,
    /// The server's settings that decide a file's layout.
    #[serde(default)]
    pub layout: String,
    #[serde(default)]
    pub revision: Revision,
}
