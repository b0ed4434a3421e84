//! A process's connection to ZooKeeper. It keeps the drivers' contract and promises no more:
//! any other node of its view may be out of date for any time.

use std::collections::{BTreeSet, VecDeque};

use dredge_control::api::ServerId;
use dredge_control::records::{Node, Txn, ZkState};

use crate::world::Env;
use crate::zookeeper::SessionId;

#[derive(PartialEq)]
pub enum State {
    Disconnected,
    Busy,
    Ready,
}

pub struct Link {
    server: Option<ServerId>,
    pub session: SessionId,
    pub zk: ZkState,
    outbox: VecDeque<Txn>,
    /// To be read, in order, before the rules may run again.
    owed: BTreeSet<Node>,
    pub has_just_written: bool,
}

impl Link {
    pub fn new(server: Option<ServerId>, env: &mut Env) -> Self {
        Self {
            server,
            session: env.zookeeper.open_session(server),
            zk: ZkState::default(),
            outbox: VecDeque::new(),
            owed: env.zookeeper.all_for(server),
            has_just_written: false,
        }
    }

    pub fn is_connected(&self, env: &Env) -> bool {
        env.zookeeper.sessions.get(&self.session).is_some_and(|session| session.is_connected)
    }

    pub fn disconnect(&self, env: &mut Env) {
        if let Some(session) = env.zookeeper.sessions.get_mut(&self.session) {
            session.is_connected = false;
        }
    }

    pub fn commit(&mut self, txn: Txn) {
        self.outbox.push_back(txn);
    }

    pub fn reread(&mut self, env: &Env) {
        self.owed.extend(env.zookeeper.all_for(self.server));
    }

    pub fn step(&mut self, env: &mut Env) -> State {
        self.has_just_written = false;
        if !self.is_connected(env) {
            if env.fault(0.7) {
                return State::Disconnected;
            }
            self.reconnect(env);
        }
        while let Some(txn) = self.outbox.pop_front() {
            self.send(txn, env);
            if !self.is_connected(env) || env.fault(0.3) {
                return State::Busy;
            }
        }
        let changed = &mut env.zookeeper.sessions.get_mut(&self.session).unwrap().changed;
        let lag = if env.has_faults { 0.3 } else { 0.0 };
        let arrived = changed.extract_if(.., |_| env.random.f64() >= lag);
        self.owed.extend(arrived.filter(|node| self.zk.follows(node)));
        while let Some(node) = self.owed.pop_first().or_else(|| self.missing_operation()) {
            env.zookeeper.read_into(&mut self.zk, &node);
            if env.fault(0.1) {
                return State::Busy;
            }
        }
        State::Ready
    }

    fn missing_operation(&self) -> Option<Node> {
        self.zk.missing_operation().filter(|_| self.server.is_none())
    }

    fn send(&mut self, txn: Txn, env: &mut Env) {
        self.has_just_written = true;
        self.owed.extend(txn.writes.iter().map(|(node, _)| node.clone()));
        if !env.fault(0.04) {
            env.commit(Some(self.session), &txn);
            return;
        }
        match env.random.u8(..3) {
            0 => env.checks.saw("lost request"),
            1 => env.late_writes.push((Some(self.session), txn)),
            _ => {
                env.checks.saw("lost reply");
                env.commit(Some(self.session), &txn);
            }
        }
        self.disconnect(env);
    }

    fn reconnect(&mut self, env: &mut Env) {
        // The client may give a session up before the server does.
        let keeps_session = !env.fault(0.1);
        match env.zookeeper.sessions.get_mut(&self.session) {
            Some(session) if keeps_session => session.is_connected = true,
            _ => self.session = env.zookeeper.open_session(self.server),
        }
        self.zk = ZkState::default();
        self.outbox.clear();
        self.owed = env.zookeeper.all_for(self.server);
    }
}
