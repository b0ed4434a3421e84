//! A ZooKeeper with versions, transactions, sessions and watches.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::ServerId;
use dredge_control::records::{Node, Stored, Txn, Write, ZkState};
use serde::de::DeserializeOwned;

pub type SessionId = u64;

pub struct Entry {
    pub bytes: Vec<u8>,
    pub version: i32,
    owner: Option<SessionId>,
    /// A state of this node alone. Decoding for every reader anew would take half of a run.
    decoded: OnceCell<ZkState>,
}

pub struct Session {
    /// An executor watches only what concerns its server.
    server: Option<ServerId>,
    pub changed: BTreeSet<Node>,
    pub is_connected: bool,
}

#[derive(Default)]
pub struct ZooKeeper {
    pub nodes: BTreeMap<Node, Entry>,
    pub sessions: BTreeMap<SessionId, Session>,
    sessions_made: SessionId,
}

fn concerns(server: Option<ServerId>, node: &Node) -> bool {
    match (server, node) {
        (_, Node::Idempotency(_)) => false,
        (None, _) | (_, Node::Active) => true,
        (Some(server), Node::Slot(slot)) => slot.server == server,
        (Some(server), node) => *node == Node::Server(server),
    }
}

impl ZooKeeper {
    pub fn open_session(&mut self, server: Option<ServerId>) -> SessionId {
        self.sessions_made += 1;
        let session = Session { server, changed: BTreeSet::new(), is_connected: true };
        self.sessions.insert(self.sessions_made, session);
        self.sessions_made
    }

    pub fn expire(&mut self, session: SessionId) {
        self.sessions.remove(&session);
        let owned = self.nodes.extract_if(.., |_, entry| entry.owner == Some(session));
        let gone: Vec<Node> = owned.map(|(node, _)| node).collect();
        gone.iter().for_each(|node| self.notify(node));
    }

    /// What a full read covers. The operation's record is read once the state names it.
    pub fn all_for(&self, server: Option<ServerId>) -> BTreeSet<Node> {
        let nodes = self.nodes.keys().filter(|node| !matches!(node, Node::Operation(_)));
        nodes.filter(|node| concerns(server, node)).cloned().collect()
    }

    pub fn read<T: DeserializeOwned>(&self, node: &Node) -> Option<Stored<T>> {
        self.nodes.get(node).map(|entry| Stored::decode(node, &entry.bytes, entry.version))
    }

    pub fn read_into(&self, zk: &mut ZkState, node: &Node) {
        let Some(entry) = self.nodes.get(node) else { return zk.update(node, None) };
        let alone = entry.decoded.get_or_init(|| {
            let mut alone = ZkState::default();
            alone.update(node, Some((&entry.bytes, entry.version)));
            alone
        });
        let ZkState { epoch, leader, active_node, operation, slots, servers, schedules } =
            alone.clone();
        zk.epoch = epoch.or(zk.epoch.take());
        zk.leader = leader.or(zk.leader.take());
        zk.active_node = active_node.or(zk.active_node.take());
        zk.operation = operation.or(zk.operation.take());
        zk.slots.extend(slots);
        zk.servers.extend(servers);
        zk.schedules.extend(schedules);
    }

    /// As a full read finds it.
    pub fn state(&self) -> ZkState {
        let mut zk = ZkState::default();
        self.all_for(None).iter().for_each(|node| self.read_into(&mut zk, node));
        zk
    }

    pub fn apply(&mut self, session: Option<SessionId>, txn: &Txn) -> bool {
        let mut deleted = Vec::new();
        let is_valid = txn.writes.iter().all(|(node, write)| {
            let found = self.nodes.get(node).filter(|_| !deleted.contains(&node));
            if matches!(write, Write::Delete { .. }) {
                deleted.push(node);
            }
            match write {
                Write::Create { .. } => found.is_none(),
                Write::Check { version }
                | Write::Set { version, .. }
                | Write::Delete { version } => found.is_some_and(|entry| entry.version == *version),
            }
        });
        if !is_valid || session.is_some_and(|id| !self.sessions.contains_key(&id)) {
            return false;
        }
        for (node, write) in &txn.writes {
            match write {
                Write::Check { .. } => continue,
                Write::Delete { .. } => drop(self.nodes.remove(node)),
                Write::Set { bytes, .. } => self.overwrite(node, bytes.clone()),
                Write::Create { bytes } => {
                    let owner = session.filter(|_| node.is_ephemeral());
                    let (bytes, decoded) = (bytes.clone(), OnceCell::new());
                    self.nodes.insert(node.clone(), Entry { bytes, version: 0, owner, decoded });
                }
            }
            self.notify(node);
        }
        true
    }

    pub fn overwrite(&mut self, node: &Node, bytes: Vec<u8>) {
        let entry = self.nodes.get_mut(node).unwrap();
        (entry.bytes, entry.version) = (bytes, entry.version + 1);
        entry.decoded.take();
        self.notify(node);
    }

    fn notify(&mut self, node: &Node) {
        for session in self.sessions.values_mut().filter(|session| concerns(session.server, node)) {
            session.changed.insert(node.clone());
        }
    }
}
