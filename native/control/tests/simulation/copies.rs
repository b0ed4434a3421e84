//! Every copy of one bucket's rows. Each offset of its changelog stands for one deletion.

use std::collections::{BTreeMap, BTreeSet};

use dredge_control::api::{
    Erasure, LocalCopies, LogRetention, OldSegments, OpenFolder, Remains, ServerId, UnusedFolder,
};
use dredge_control::rules::erasure::{RemoteSegment, RemoteState, reason_to_keep};

const RETAINED_SNAPSHOTS: usize = 2;

/// A RocksDB, or a snapshot of one.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// No row that was deleted below this offset is in its files, and no key in its MANIFEST.
    rows_gone: i64,
    keys_gone: i64,
    next_file: u64,
    snapshot_offset: i64,
}

#[derive(Debug, Default)]
pub struct Copies {
    pub log_end: i64,
    leader: State,
    /// The replaced files that a scan keeps on the leader's disk.
    held: Option<State>,
    /// Former leaders that have not heard of it yet, with their epochs.
    deposed: BTreeMap<ServerId, (u32, State)>,
    unused: BTreeMap<ServerId, State>,
    snapshots: BTreeMap<i64, State>,
    leased: Option<i64>,
    /// Uploaded, and not committed.
    uploads: BTreeMap<i64, State>,
    /// Where the changelog begins on each server, and with `None` in remote storage.
    logs: BTreeMap<Option<ServerId>, i64>,
}

impl Copies {
    pub fn delete_a_row(&mut self, servers: u32) {
        for server in 0..servers {
            self.logs.entry(Some(server)).or_insert(self.log_end);
        }
        self.log_end += 1;
    }

    /// One of the things that Fluss, RocksDB and readers do by themselves.
    pub fn change(&mut self, random: &mut fastrand::Rng, new_id: i64, servers: u32) {
        match random.u8(..12) {
            0 => self.delete_a_row(servers),
            1 => {
                self.upload(new_id);
                self.commit(new_id);
            }
            2 => self.leased = self.snapshots.keys().next().copied().xor(self.leased),
            3 => self.held = None,
            4 => self.deposed.clear(),
            5 => {
                let start = self.logs.remove(&Some(random.u32(..servers)));
                let starts = start.into_iter().chain(self.logs.remove(&None));
                self.logs.extend(starts.min().map(|start| (None, start)));
            }
            6..10 => self.logs.retain(|_, _| random.u8(..4) == 0),
            _ => {}
        }
    }

    /// Its folder stays: closed after a crash, and open if it was only cut off.
    pub fn leave(&mut self, server: ServerId, open_epoch: Option<u32>) {
        match open_epoch {
            Some(epoch) => drop(self.deposed.insert(server, (epoch, self.leader))),
            None => drop(self.unused.insert(server, self.leader)),
        }
    }

    pub fn restore(&mut self, on: Option<ServerId>) {
        self.unused.retain(|server, _| Some(*server) != on);
        self.deposed.retain(|server, _| Some(*server) != on);
        self.held = None;
        self.leader = self.snapshots.values().next_back().copied().unwrap_or_default();
    }

    pub fn compact(&mut self, below: i64, is_scanned: bool) {
        self.held = self.held.or(is_scanned.then_some(self.leader));
        self.leader.rows_gone = below;
        self.leader.next_file += 1;
    }

    /// `None` while the bucket has no snapshot.
    pub fn scrub(&mut self) -> Option<u64> {
        self.snapshots.first_key_value()?;
        self.leader.keys_gone = self.leader.rows_gone;
        Some(self.leader.next_file)
    }

    pub fn upload(&mut self, id: i64) {
        self.uploads.insert(id, State { snapshot_offset: self.log_end, ..self.leader });
    }

    pub fn commit(&mut self, id: i64) {
        let Some(state) = self.uploads.remove(&id) else { return };
        self.leader.snapshot_offset = state.snapshot_offset;
        self.snapshots.insert(id, state);
        let oldest_kept = self.snapshots.keys().nth_back(RETAINED_SNAPSHOTS - 1).copied();
        self.snapshots.retain(|id, _| Some(*id) >= oldest_kept || Some(*id) == self.leased);
    }

    pub fn clear(&mut self, erasure: Erasure, mut is_reached: impl FnMut() -> bool) {
        let latest = self.snapshots.keys().next_back().copied();
        let must_stay = reason_to_keep(latest, &BTreeSet::new()).is_some();
        self.unused.retain(|_, _| must_stay || !is_reached());
        self.uploads.retain(|id, _| *id > erasure.snapshot_id || !is_reached());
    }

    /// The truth: below which offsets all deleted rows are gone from the state, and from the log.
    pub fn gone_below(&self) -> (i64, i64) {
        let states = (self.held.iter().chain([&self.leader]))
            .chain(self.deposed.values().map(|(_, state)| state))
            .chain(
                self.unused.values().chain(self.snapshots.values()).chain(self.uploads.values()),
            );
        let state = states.map(|state| state.rows_gone.min(state.keys_gone)).min();
        (state.unwrap(), self.logs.values().copied().min().unwrap_or(self.log_end))
    }

    /// What the server would answer. It has a `leader_epoch` if it leads the bucket.
    pub fn on_server(
        &self,
        server: ServerId,
        leader_epoch: Option<u32>,
        below: i64,
    ) -> LocalCopies {
        let open = leader_epoch.map(|epoch| (epoch, self.leader));
        let unused = UnusedFolder { server_id: server, path: "kv-0".to_owned(), bytes: 1 };
        let old = OldSegments { count: 1, bytes: 1, last_write: 0, newer: 1 };
        LocalCopies {
            unused_folders: Vec::from_iter(self.unused.get(&server).map(|_| unused)),
            open_folder: open.or(self.deposed.get(&server).copied()).map(|(epoch, state)| {
                OpenFolder {
                    leader_epoch: epoch as i32,
                    snapshot_offset: state.snapshot_offset,
                    next_file: state.next_file,
                    ancestor_time: None,
                    oldest_dead_file: open.and(self.held).map(|held| held.next_file),
                }
            }),
            old_segments: self.logs.get(&Some(server)).filter(|start| **start < below).map(|_| old),
            retention: Some(LogRetention { ttl_ms: 1, is_tiered: true, ..LogRetention::default() }),
        }
    }

    pub fn in_storage(&self) -> (RemoteState, Vec<RemoteSegment>) {
        let unreferenced_remote_files = self.uploads.len() as u64;
        let remains = Remains { unreferenced_remote_files, ..Remains::default() };
        let segment = |start_offset: &i64| RemoteSegment {
            folder: String::new(),
            start_offset: *start_offset,
            bytes: 1,
            last_write: Some(0),
        };
        let state = RemoteState { snapshots: self.snapshots.keys().copied().collect(), remains };
        (state, Vec::from_iter(self.logs.get(&None).map(segment)))
    }
}
