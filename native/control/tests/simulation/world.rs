//! The cluster as a whole: a phase of faults, then a calm phase in which all work must end.

use std::collections::BTreeMap;

use dredge_control::api::{
    CompactionInfo, CompactionStatus, OperationId, Options, Request, Scope, ServerId,
};
use dredge_control::records::{ActiveNode, Node, Txn};
use dredge_control::rules::admission::Steering;
use dredge_core::time::Millis;
use dredge_core::{ErrorCode, Mode};

use crate::auditor::audit;
use crate::calendar::{self, CLOCK_CHANGES, Calendar, HOUR};
use crate::checks::Checks;
use crate::client::{Client, status};
use crate::coordinator::CoordinatorProcess;
use crate::fluss::{BucketId, Fluss, Storage};
use crate::server::ServerProcess;
use crate::zookeeper::{SessionId, ZooKeeper};

/// A broken rule, made by changing what goes into or comes out of the real ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    ClaimWithoutCompare,
    OpenByName,
    ExtraThread,
    ForgetResults,
    TrustTheNote,
    ReportExitEarly,
    ReuseFileNames,
    PublishEveryChange,
    IgnoreTheDeadline,
    IgnoreDisconnection,
    AskOnlyTheLeader,
    IgnoreTheWindow,
    SettleWithoutResults,
    ForgetTheBacklog,
}

/// All that lies outside the processes.
pub struct Env {
    pub random: fastrand::Rng,
    pub now: Millis,
    pub zookeeper: ZooKeeper,
    pub fluss: Fluss,
    pub storage: Storage,
    pub checks: Checks,
    pub calendar: Calendar,
    pub has_faults: bool,
    pub keeps_workers_stuck: bool,
    /// For stories: steps on these buckets do not end, and cannot be interrupted.
    pub endless: Vec<BucketId>,
    pub steps_per_bucket: u64,
    pub needs_no_step: bool,
    pub loses_snapshots: bool,
    pub opening_panics: bool,
    pub sick_server: Option<ServerId>,
    /// For stories: what the steps in these tables fail as, by the table's id.
    pub sick_tables: BTreeMap<i64, ErrorCode>,
    pub is_disk_short: bool,
    /// Where each bucket's changelog ended when an erasure was submitted.
    pub deleted_before: BTreeMap<(OperationId, BucketId), i64>,
    /// Sent, given up on, and still on their way.
    pub late_writes: Vec<(Option<SessionId>, Txn)>,
    sabotage: Option<Sabotage>,
    is_traced: bool,
}

impl Env {
    pub fn fault(&mut self, chance: f64) -> bool {
        self.has_faults && self.random.f64() < chance
    }

    pub fn is(&self, sabotage: Sabotage) -> bool {
        self.sabotage == Some(sabotage)
    }

    pub fn commit(&mut self, session: Option<SessionId>, txn: &Txn) -> bool {
        let has_applied = self.zookeeper.apply(session, txn);
        if has_applied {
            self.checks.applied(txn, &self.fluss, &self.storage, self.now);
        }
        for (node, _) in txn.writes.iter().filter(|_| has_applied) {
            if let Node::Schedule(_) = node
                && let Some(stored) = self.zookeeper.read(node)
            {
                calendar::schedule_written(stored.value.unwrap(), self);
            }
        }
        for (node, _) in txn.writes.iter().filter(|_| self.is_traced && has_applied) {
            let bytes = self.zookeeper.nodes.get(node).map_or(&[][..], |entry| &entry.bytes);
            println!("{} {session:?} {} {}", self.now, node.path(), String::from_utf8_lossy(bytes));
        }
        has_applied
    }

    pub fn new_id(&mut self) -> OperationId {
        OperationId::new(self.now, &std::array::from_fn(|_| self.random.u8(..)))
    }

    pub fn active_id(&self) -> Option<OperationId> {
        Some(self.zookeeper.read::<ActiveNode>(&Node::Active)?.value.ok()?.active?.id)
    }
}

pub struct World {
    pub env: Env,
    threads: u32,
    /// Each process with the step until which it is frozen.
    coordinators: Vec<(CoordinatorProcess, u32)>,
    servers: Vec<(ServerProcess, u32)>,
    clients: Vec<Client>,
    steps: u32,
    has_schedules: bool,
}

impl World {
    pub fn new(seed: u64, servers: u32, threads: u32, sabotage: Option<Sabotage>) -> Self {
        let mut env = Env {
            random: fastrand::Rng::with_seed(seed),
            now: 1_000_000,
            zookeeper: ZooKeeper::default(),
            fluss: Fluss::default(),
            storage: Storage::default(),
            checks: Checks::default(),
            calendar: Calendar::default(),
            has_faults: false,
            keeps_workers_stuck: false,
            endless: Vec::new(),
            steps_per_bucket: 0,
            needs_no_step: false,
            loses_snapshots: false,
            opening_panics: false,
            sick_server: None,
            sick_tables: BTreeMap::new(),
            is_disk_short: false,
            deleted_before: BTreeMap::new(),
            late_writes: Vec::new(),
            sabotage,
            is_traced: std::env::var_os("DREDGE_SEED").is_some(),
        };
        Self {
            coordinators: (0..2).map(|_| (CoordinatorProcess::start(&mut env), 0)).collect(),
            servers: (0..servers)
                .map(|id| (ServerProcess::start(id, threads, &mut env), 0))
                .collect(),
            env,
            threads,
            clients: Vec::new(),
            steps: 0,
            has_schedules: false,
        }
    }

    pub fn random(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let mut shape = fastrand::Rng::with_seed(!seed);
        let mut world = Self::new(seed, shape.u32(1..=3), shape.u32(1..=2), sabotage);
        // Now and then, enough buckets for the result files to form a segment.
        world.create_table("a", if shape.u8(..100) == 0 { 150 } else { shape.u32(1..6) });
        world.create_table("b", shape.u32(1..4));
        for bucket in world.env.fluss.buckets.values_mut() {
            bucket.is_never_written = shape.u8(..10) == 0;
            if !bucket.is_never_written {
                bucket.copies.delete_a_row(world.servers.len() as u32);
            }
        }
        if shape.u8(..3) == 0 && world.env.fluss.buckets.len() < 100 {
            world.has_schedules = true;
            world.env.now = CLOCK_CHANGES[shape.usize(..2)] - shape.u64(..50 * HOUR);
            calendar::add_schedule(&mut world.env);
        }
        world
    }

    pub fn create_table(&mut self, name: &str, buckets: u32) {
        let servers = self.servers.len() as u32;
        self.env.fluss.create_table(name, (0..buckets).map(|bucket| bucket % servers));
    }

    pub fn run(mut self) -> Checks {
        (self.env.has_faults, self.env.keeps_workers_stuck) = (true, true);
        let harshness = [0.002, 0.01, 0.04][self.env.random.usize(..3)];
        let steps = if self.env.fluss.buckets.len() > 100 { 6000 } else { 600 };
        while self.steps < self.env.random.u32(steps / 2..=steps) && self.is_sound() {
            self.act_as_operator();
            self.act_as_fluss();
            if self.has_schedules {
                self.turn_the_calendar();
            }
            if self.env.fault(harshness) {
                self.inject_fault();
            }
            self.step_one();
        }
        self.calm_down();
        self.env.checks
    }

    pub fn submit(&mut self, options: Options) {
        let request = Request { mode: Mode::Reclaim, scope: Scope::Cluster, options };
        let is_automatic = self.env.fault(0.1);
        self.clients.push(Client::submit(request, is_automatic, &mut self.env));
    }

    pub fn steer(&mut self, change: Steering) {
        self.clients.extend(Client::steer(change, &self.env));
    }

    /// Fluss elects another leader for its buckets.
    pub fn restart_server(&mut self, id: ServerId) {
        self.crash(self.coordinators.len() + id as usize);
        self.expire_sessions();
    }

    /// Gives every process a turn.
    pub fn step_all(&mut self) {
        let env = &mut self.env;
        self.clients = self.clients.drain(..).filter_map(|client| client.step(env)).collect();
        self.coordinators.iter_mut().for_each(|(process, _)| process.step(env));
        self.servers.iter_mut().for_each(|(process, _)| process.step(env));
    }

    /// False if `is_done` is still false after two simulated days.
    pub fn settle(&mut self, is_done: impl Fn(&Self) -> bool) -> bool {
        let limit = self.env.now + 48 * 3_600_000;
        let mut pause = 10;
        while !is_done(self) && self.env.now < limit && self.is_sound() {
            let before = self.env.checks.fingerprint;
            self.step_all();
            pause = if before == self.env.checks.fingerprint { pause + pause / 2 } else { 10 };
            self.env.now += pause.min(600_000);
            pause = pause.min(600_000);
        }
        is_done(self)
    }

    pub fn is_idle(&self) -> bool {
        self.clients.is_empty() && self.env.checks.operations.values().all(|op| op.end.is_some())
    }

    pub fn last_status(&self) -> CompactionInfo {
        status(self.env.checks.operations.values().next_back().unwrap(), &self.env)
    }

    pub fn restart_coordinators(&mut self) {
        for (process, _) in &mut self.coordinators {
            self.env.zookeeper.expire(process.link.session);
            *process = CoordinatorProcess::start(&mut self.env);
        }
    }

    fn is_sound(&self) -> bool {
        self.env.checks.violation.is_none()
    }

    fn act_as_operator(&mut self) {
        let is_idle = self.is_idle();
        if self.env.fault(if is_idle && !self.has_schedules { 0.2 } else { 0.01 }) {
            for _ in 0..self.env.random.u8(1..=2) {
                let timeout_ms = [1500, 86_400_000, 86_400_000][self.env.random.usize(..3)];
                let max_wait_ms = [500, 1_800_000][self.env.random.usize(..2)];
                let last = self.env.checks.operations.keys().next_back().cloned();
                let continues = last.filter(|_| self.env.fault(0.4));
                let erases = self.env.fault(0.3);
                let releases_snapshots = erases || self.env.fault(0.1);
                self.submit(Options {
                    timeout_ms,
                    max_wait_ms,
                    continues,
                    releases_snapshots,
                    erases,
                    ..Options::default()
                });
            }
        }
        let is_small = self.env.fluss.buckets.len() < 100;
        for (change, chance) in [
            (Steering::Cancel, 0.002),
            (Steering::Abandon, 0.001),
            (Steering::Pause, 0.005),
            (Steering::Resume, 0.02),
            (Steering::Rate(Some(self.steps.into())), 0.002),
        ] {
            if self.env.fault(chance) && is_small {
                self.steer(change);
            }
        }
        if self.env.fault(0.01) {
            self.clients.extend(Client::read(&self.env));
        }
        if self.env.fault(0.03) && is_small {
            self.audit();
        }
    }

    fn turn_the_calendar(&mut self) {
        let is_idle = self.is_idle();
        let env = &mut self.env;
        if env.fault(0.003) {
            calendar::add_schedule(env);
        }
        if env.fault(0.001) {
            calendar::drop_schedules(env, |schedule| schedule.state.is_unsettled);
        }
        if env.fault(if is_idle { 0.1 } else { 0.005 }) {
            // To just before a half hour, where windows open and close.
            let later = env.now + env.random.u64(HOUR..8 * HOUR);
            env.now = later - later % (HOUR / 2) - env.random.u64(..500);
        }
    }

    fn end_schedules(&mut self) {
        const MAX_DAYS: u32 = 30;
        let has_ended = |world: &Self| calendar::have_ended(&world.env) && world.is_idle();
        (0..MAX_DAYS / 2).any(|_| self.settle(has_ended));
        calendar::check_ends(&mut self.env);
    }

    fn audit(&mut self) {
        let is_up: Vec<bool> =
            self.servers.iter().map(|(_, frozen)| *frozen <= self.steps).collect();
        audit(&mut self.env, &is_up);
    }

    fn act_as_fluss(&mut self) {
        let env = &mut self.env;
        if env.fault(0.2) {
            let id = env.fluss.new_id();
            let position = env.random.usize(..env.fluss.buckets.len());
            let bucket = env.fluss.buckets.values_mut().nth(position).unwrap();
            if bucket.leader.is_some() && !bucket.is_never_written {
                bucket.copies.change(&mut env.random, id, self.servers.len() as u32);
            }
        }
    }

    fn step_one(&mut self) {
        self.steps += 1;
        let env = &mut self.env;
        env.now += env.random.u64(..20);
        if !self.clients.is_empty() && env.fault(0.3) {
            let client = self.clients.swap_remove(env.random.usize(..self.clients.len()));
            self.clients.extend(client.step(env));
        }
        if !env.late_writes.is_empty() && env.fault(0.1) {
            let (session, txn) = env.late_writes.remove(0);
            if env.commit(session, &txn) {
                env.checks.saw("late write");
            }
        }
        let index = env.random.usize(..self.coordinators.len() + self.servers.len());
        let has_written = match self.coordinators.get_mut(index) {
            Some((_, frozen)) if *frozen > self.steps => false,
            Some((process, _)) => {
                process.step(&mut self.env);
                process.link.has_just_written
            }
            None => {
                let (process, frozen) = &mut self.servers[index - self.coordinators.len()];
                *frozen <= self.steps && {
                    process.step(&mut self.env);
                    process.link.has_just_written
                }
            }
        };
        if has_written && self.env.fault(0.02) {
            self.crash(index);
        }
        if self.env.fault(0.02) {
            self.expire_sessions();
        }
    }

    fn inject_fault(&mut self) {
        let index = self.env.random.usize(..self.coordinators.len() + self.servers.len());
        let server = self.env.random.u32(..self.servers.len() as u32);
        let env = &mut self.env;
        match env.random.u8(..10) {
            0 | 1 => self.crash(index),
            2 | 3 => {
                let until = self.steps + env.random.u32(..300);
                let (link, frozen) = match self.coordinators.get_mut(index) {
                    Some((process, frozen)) => (&process.link, frozen),
                    None => {
                        self.servers.get_mut(server as usize).map(|(p, f)| (&p.link, f)).unwrap()
                    }
                };
                *frozen = until;
                if env.random.bool() {
                    link.disconnect(env);
                }
            }
            4 | 5 => {
                let position = env.random.usize(..env.fluss.buckets.len());
                let leader = (!env.fault(0.2)).then_some(server);
                let is_cut_off = env.fault(0.3);
                let bucket = env.fluss.buckets.values_mut().nth(position).unwrap();
                if let Some(former) = bucket.leader.filter(|_| is_cut_off) {
                    bucket.copies.leave(former, Some(bucket.epoch));
                }
                bucket.elect(leader);
            }
            6 => self.create_table("b", 2),
            7 => env.storage.is_down = !env.storage.is_down,
            8 => env.sick_server = env.sick_server.xor(Some(server)),
            _ => env.now += [2000, 2000, 700_000][env.random.usize(..3)],
        }
    }

    /// The process comes back at once, while its old session lives on.
    fn crash(&mut self, index: usize) {
        let env = &mut self.env;
        if let Some((process, _)) = self.coordinators.get_mut(index) {
            process.link.disconnect(env);
            *process = CoordinatorProcess::start(env);
            return;
        }
        let id = (index - self.coordinators.len()) as ServerId;
        let restarted = ServerProcess::start(id, self.threads, env);
        std::mem::replace(&mut self.servers[id as usize].0, restarted).kill(env);
        for bucket in env.fluss.buckets.values_mut().filter(|bucket| bucket.leader == Some(id)) {
            bucket.copies.leave(id, None);
            bucket.elect(Some(env.random.u32(..self.servers.len() as u32)));
        }
    }

    fn expire_sessions(&mut self) {
        let sessions = self.env.zookeeper.sessions.iter();
        let silent: Vec<_> = sessions.filter(|(_, s)| !s.is_connected).map(|(id, _)| *id).collect();
        silent.into_iter().for_each(|session| self.env.zookeeper.expire(session));
    }

    fn calm_down(&mut self) {
        let env = &mut self.env;
        (env.has_faults, env.sick_server) = (false, None);
        for bucket in env.fluss.buckets.values_mut().filter(|bucket| bucket.leader.is_none()) {
            bucket.elect(Some(0));
        }
        calendar::drop_schedules(env, |it| it.definition.request.options.every_ms.is_some());
        self.expire_sessions();
        // Stuck workers and dead storage stay: operations must end in spite of them.
        let has_ended = self.settle(Self::is_idle);
        self.env.checks.require(9, has_ended, || "an operation never ends".to_owned());

        (self.env.keeps_workers_stuck, self.env.storage.is_down) = (false, false);
        let has_let_go = self.settle(|world| !world.servers.iter().any(|(s, _)| s.has_workers()));
        self.env.checks.require(10, has_let_go, || "a worker holds its bucket for ever".to_owned());

        self.end_schedules();
        self.audit();
        self.env.now += 1;
        self.submit(Options::default());
        let recovers = self.settle(Self::is_idle) && self.is_sound() && {
            self.last_status().compaction_status == CompactionStatus::Succeeded
        };
        self.env.checks.require(9, recovers, || "a healthy cluster does not compact".to_owned());
    }
}
