//! ZooKeeper as the rules see it: named nodes, their last known state, and transactions.

use std::collections::BTreeMap;

use dredge_core::envelope::{decode, encode};
use dredge_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    ActiveNode, ActiveOperation, LeaderNode, Operation, Schedule, ScheduleId, ServerRegistration,
    Slot,
};
use crate::api::{OperationId, RequestKey, ServerId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotId {
    pub server: ServerId,
    pub lane: u32,
}

/// `Epoch`, `Active` and slots are never deleted: their versions would start again, and an old
/// compare-and-set could then succeed.
///
/// Read several nodes in their sort order. Slots are then never older than the operation's record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Epoch,
    Leader,
    Active,
    Operation(OperationId),
    Slot(SlotId),
    Server(ServerId),
    Idempotency(RequestKey),
    /// What the background service of an older coordinator remembered.
    Auto,
    /// The folder. Whoever adds a schedule writes it too, so that no two can take one name.
    Schedules,
    Schedule(ScheduleId),
}

impl Node {
    pub const OPERATIONS: &str = "operations";
    pub const SLOTS: &str = "slots";
    pub const SERVERS: &str = "servers";
    pub const REQUESTS: &str = "requests";
    pub const SCHEDULES: &str = "schedules";

    /// Relative to Dredge's root.
    pub fn path(&self) -> String {
        match self {
            Self::Epoch => "epoch".to_owned(),
            Self::Leader => "coordinator".to_owned(),
            Self::Active => "active".to_owned(),
            Self::Auto => "auto".to_owned(),
            Self::Schedules => Self::SCHEDULES.to_owned(),
            Self::Schedule(id) => format!("{}/{id}", Self::SCHEDULES),
            Self::Operation(id) => format!("{}/{id}", Self::OPERATIONS),
            Self::Slot(SlotId { server, lane }) => format!("{}/{server}/{lane}", Self::SLOTS),
            Self::Server(server) => format!("{}/{server}", Self::SERVERS),
            Self::Idempotency(key) => format!("{}/{}", Self::REQUESTS, key.node_name()),
        }
    }

    /// `None` for a path that is not one of ours.
    pub fn from_path(path: &str) -> Option<Self> {
        let node = match path.split_once('/') {
            None => [Self::Epoch, Self::Leader, Self::Active, Self::Auto, Self::Schedules]
                .into_iter()
                .find(|n| n.path() == path)?,
            Some((Self::OPERATIONS, id)) => Self::Operation(OperationId::parse(id).ok()?),
            Some((Self::SLOTS, name)) => {
                let (server, lane) = name.split_once('/')?;
                Self::Slot(SlotId { server: server.parse().ok()?, lane: lane.parse().ok()? })
            }
            Some((Self::SERVERS, server)) => Self::Server(server.parse().ok()?),
            Some((Self::REQUESTS, key)) => {
                Self::Idempotency(RequestKey::from_node_name(key.into()))
            }
            Some((Self::SCHEDULES, "auto")) => Self::Schedule(ScheduleId::BuiltIn),
            Some((Self::SCHEDULES, id)) => {
                Self::Schedule(ScheduleId::Added(OperationId::parse(id).ok()?))
            }
            Some(_) => return None,
        };
        (node.path() == path).then_some(node)
    }

    /// Whether the node goes when its creator's session does.
    pub fn is_ephemeral(&self) -> bool {
        matches!(self, Self::Leader | Self::Server(_))
    }
}

/// A node as it was read. One that cannot be decoded still has a version to compare against.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored<T> {
    pub version: i32,
    pub value: Result<T>,
}

impl<T: DeserializeOwned> Stored<T> {
    pub fn decode(node: &Node, bytes: &[u8], version: i32) -> Self {
        Self { version, value: decode(&format!("ZooKeeper record '{}'", node.path()), bytes) }
    }
}

impl<T> Stored<T> {
    /// Why it cannot be read, if a newer server wrote it.
    pub fn newer(&self) -> Option<&Error> {
        self.value.as_ref().err().filter(|error| error.is_from_newer_version())
    }
}

impl Stored<ActiveNode> {
    /// The write that puts another operation, or none, in the active node.
    pub(crate) fn replace(&self, active: Option<ActiveOperation>) -> Txn {
        let active_node = ActiveNode { active, ..self.value.clone().unwrap_or_default() };
        Txn::default().put(Node::Active, &active_node, Some(self.version))
    }
}

/// The nodes that a role follows, as last read.
#[derive(Clone, Debug, Default)]
pub struct ZkState {
    pub epoch: Option<Stored<LeaderNode>>,
    pub leader: Option<Stored<LeaderNode>>,
    pub active_node: Option<Stored<ActiveNode>>,
    /// The record of the active operation. `None` inside means that it does not exist.
    pub operation: Option<(OperationId, Option<Stored<Operation>>)>,
    pub slots: BTreeMap<SlotId, Stored<Slot>>,
    pub servers: BTreeMap<ServerId, Stored<ServerRegistration>>,
    pub schedules: BTreeMap<ScheduleId, Stored<Schedule>>,
}

impl ZkState {
    /// Takes in a node's bytes and version, or its absence.
    pub fn update(&mut self, node: &Node, content: Option<(&[u8], i32)>) {
        fn read<T: DeserializeOwned>(node: &Node, from: Option<(&[u8], i32)>) -> Option<Stored<T>> {
            from.map(|(bytes, version)| Stored::decode(node, bytes, version))
        }
        fn put<K: Ord, T>(map: &mut BTreeMap<K, T>, key: K, value: Option<T>) {
            match value {
                Some(value) => map.insert(key, value),
                None => map.remove(&key),
            };
        }
        match node {
            Node::Epoch => self.epoch = read(node, content),
            Node::Leader => self.leader = read(node, content),
            Node::Active => self.active_node = read(node, content),
            Node::Operation(id) => self.operation = Some((id.clone(), read(node, content))),
            Node::Slot(id) => put(&mut self.slots, *id, read(node, content)),
            Node::Server(id) => put(&mut self.servers, *id, read(node, content)),
            Node::Schedule(id) => put(&mut self.schedules, id.clone(), read(node, content)),
            Node::Idempotency(_) | Node::Auto | Node::Schedules => {}
        }
    }

    /// Whether a change of `node` matters to this state.
    pub fn follows(&self, node: &Node) -> bool {
        match node {
            Node::Operation(id) => self.operation.as_ref().is_some_and(|(read, _)| read == id),
            Node::Idempotency(_) | Node::Auto | Node::Schedules => false,
            _ => true,
        }
    }

    /// The active operation, and the version of the node that says so.
    pub fn active(&self) -> Option<(&ActiveOperation, i32)> {
        let stored = self.active_node.as_ref()?;
        Some((stored.value.as_ref().ok()?.active.as_ref()?, stored.version))
    }

    /// The active operation's record, or else that of the last one that this state has seen.
    pub fn operation(&self) -> Option<&Operation> {
        self.operation.as_ref()?.1.as_ref()?.value.as_ref().ok()
    }

    /// Fails if a newer server wrote one of the records. Whatever is concluded from the others
    /// could then be wrong.
    pub fn check_understood(&self) -> Result<()> {
        let active_id = self.active().map(|(active, _)| &active.id);
        let operation = self.operation.as_ref().filter(|(id, _)| Some(id) == active_id);
        let mut newer = (self.active_node.iter().filter_map(Stored::newer))
            .chain(operation.and_then(|(_, stored)| stored.as_ref()?.newer()))
            .chain(self.slots.values().filter_map(Stored::newer))
            .chain(self.servers.values().filter_map(Stored::newer));
        newer.next().cloned().map_or(Ok(()), Err)
    }

    /// The active operation's node, if the state has not read it yet.
    pub fn missing_operation(&self) -> Option<Node> {
        let (active, _) = self.active()?;
        let is_read = self.operation.as_ref().is_some_and(|(id, _)| *id == active.id);
        (!is_read).then(|| Node::Operation(active.id.clone()))
    }

    /// Those that can be read, each with its node's version.
    pub fn readable_schedules(&self) -> impl Iterator<Item = (&ScheduleId, &Schedule, i32)> {
        let schedules = self.schedules.iter();
        schedules.filter_map(|(id, stored)| Some((id, stored.value.as_ref().ok()?, stored.version)))
    }

    pub fn registration(&self, server: ServerId) -> Option<&ServerRegistration> {
        self.servers.get(&server)?.value.as_ref().ok()
    }

    pub fn slot(&self, id: SlotId) -> Option<(&Slot, i32)> {
        let stored = self.slots.get(&id)?;
        Some((stored.value.as_ref().ok()?, stored.version))
    }

    /// The slots that hold a bucket of this operation.
    pub fn slots_of<'a>(
        &'a self,
        operation: &'a OperationId,
    ) -> impl Iterator<Item = (SlotId, &'a Slot, i32)> {
        self.slots
            .iter()
            .filter_map(|(id, stored)| Some((*id, stored.value.as_ref().ok()?, stored.version)))
            .filter(|(_, slot, _)| slot.belongs_to(operation))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Check { version: i32 },
    Create { bytes: Vec<u8> },
    Set { bytes: Vec<u8>, version: i32 },
    Delete { version: i32 },
}

/// Writes that happen all together or not at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Txn {
    pub writes: Vec<(Node, Write)>,
}

impl Txn {
    #[must_use]
    pub fn check(self, node: Node, version: i32) -> Self {
        self.with(node, Write::Check { version })
    }

    /// Replaces the node at `version`, or creates it if the writer saw none.
    #[must_use]
    pub fn put(self, node: Node, value: &impl Serialize, version: Option<i32>) -> Self {
        let bytes = encode(value);
        match version {
            Some(version) => self.with(node, Write::Set { bytes, version }),
            None => self.with(node, Write::Create { bytes }),
        }
    }

    #[must_use]
    pub fn delete(self, node: Node, version: i32) -> Self {
        self.with(node, Write::Delete { version })
    }

    #[must_use]
    pub fn then(mut self, more: Self) -> Self {
        self.writes.extend(more.writes);
        self
    }

    fn with(mut self, node: Node, write: Write) -> Self {
        self.writes.push((node, write));
        self
    }
}
