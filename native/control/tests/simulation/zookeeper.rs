//! A ZooKeeper with versions, transactions, sessions and watches.

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::ServerId;
use dredge_control::records::{Node, Stored, Txn, Write, ZkState};
use serde::de::DeserializeOwned;

pub type SessionId = u64;

pub struct Entry {
    pub bytes: Vec<u8>,
    pub version: i32,
    owner: Option<SessionId>,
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
        zk.update(node, self.nodes.get(node).map(|entry| (&entry.bytes[..], entry.version)));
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
                    self.nodes
                        .insert(node.clone(), Entry { bytes: bytes.clone(), version: 0, owner });
                }
            }
            self.notify(node);
        }
        true
    }

    pub fn overwrite(&mut self, node: &Node, bytes: Vec<u8>) {
        let entry = self.nodes.get_mut(node).unwrap();
        (entry.bytes, entry.version) = (bytes, entry.version + 1);
        self.notify(node);
    }

    fn notify(&mut self, node: &Node) {
        for session in self.sessions.values_mut().filter(|session| concerns(session.server, node)) {
            session.changed.insert(node.clone());
        }
    }
}
