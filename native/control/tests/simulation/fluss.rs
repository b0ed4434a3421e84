//! Fluss's buckets and snapshots, and remote storage.

use std::collections::BTreeMap;

use dredge_control::api::{OperationId, ServerId};
use dredge_control::records::{Group, Plan, Target};
use dredge_control::rules::coordinator::Location;
use dredge_core::envelope::{damaged, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::copies::Copies;

/// A table's id, and a bucket's number.
pub type BucketId = (i64, u32);

pub fn id_of(target: &Target) -> BucketId {
    (target.group.table_id, target.bucket)
}

pub struct Bucket {
    pub leader: Option<ServerId>,
    pub epoch: u32,
    /// Committed snapshots, and whether each holds finished work.
    pub snapshots: Vec<(i64, bool)>,
    /// How many steps each of them holds.
    pub saved_steps: Vec<u64>,
    pub is_never_written: bool,
    pub copies: Copies,
}

#[derive(Default)]
pub struct Fluss {
    /// The current id of each table.
    pub tables: BTreeMap<String, i64>,
    /// Dropped tables stay here, so that their snapshots can be checked.
    pub buckets: BTreeMap<BucketId, Bucket>,
    ids_made: i64,
}

impl Fluss {
    pub fn new_id(&mut self) -> i64 {
        self.ids_made += 1;
        self.ids_made
    }

    /// Drops the table first if it exists.
    pub fn create_table(&mut self, name: &str, leaders: impl IntoIterator<Item = ServerId>) {
        let id = self.new_id();
        self.tables.insert(name.to_owned(), id);
        for (bucket, leader) in (0..).zip(leaders) {
            let state = Bucket {
                leader: Some(leader),
                epoch: 0,
                snapshots: Vec::new(),
                saved_steps: Vec::new(),
                is_never_written: false,
                copies: Copies::default(),
            };
            self.buckets.insert((id, bucket), state);
        }
    }

    pub fn is_dropped(&self, (table_id, _): BucketId) -> bool {
        !self.tables.values().any(|id| *id == table_id)
    }

    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        for (name, &table_id) in &self.tables {
            let (database, table) = ("db".to_owned(), name.clone());
            let group = Group { database, table, table_id, ..Group::default() };
            let buckets = self.buckets.range((table_id, 0)..(table_id + 1, 0));
            plan.add(group, buckets.map(|((_, bucket), _)| *bucket).collect()).unwrap();
        }
        plan
    }

    pub fn locate(&self, id: BucketId) -> Location {
        match self.buckets[&id].leader {
            _ if self.is_dropped(id) => Location::Dropped,
            Some(server) => Location::Leader(server),
            None => Location::NoLeader,
        }
    }

    /// The leader epoch, if `server` leads the bucket.
    pub fn epoch_at(&self, id: BucketId, server: ServerId) -> Option<u32> {
        let bucket = self.buckets.get(&id).filter(|_| !self.is_dropped(id))?;
        (bucket.leader == Some(server)).then_some(bucket.epoch)
    }

    pub fn saved_steps(&self, id: BucketId) -> &[u64] {
        &self.buckets[&id].saved_steps
    }

    pub fn snapshot(&self, id: BucketId, snapshot_id: i64) -> Option<bool> {
        let found = self.buckets[&id].snapshots.iter().find(|(id, _)| *id == snapshot_id);
        found.map(|(_, is_final)| *is_final)
    }
}

impl Bucket {
    pub fn elect(&mut self, leader: Option<ServerId>) {
        (self.leader, self.epoch) = (leader, self.epoch + 1);
        self.copies.restore(leader);
    }
}

#[derive(Default)]
pub struct Storage {
    pub files: BTreeMap<String, Vec<u8>>,
    /// Keeps the files' content out of a measurement of memory.
    pub on_disk: Option<tempfile::TempDir>,
    pub bytes_written: usize,
    pub is_down: bool,
}

impl Storage {
    /// False if the file existed.
    pub fn write(&mut self, id: &OperationId, name: &str, content: &impl Serialize) -> bool {
        let (name, mut bytes) = (format!("{id}-{name}"), encode(content));
        self.bytes_written += bytes.len();
        if let Some(folder) = &self.on_disk {
            std::fs::write(folder.path().join(&name), std::mem::take(&mut bytes)).unwrap();
        }
        self.files.insert(name, bytes).is_none()
    }

    #[expect(clippy::disallowed_methods, reason = "this stands in for the driver")]
    pub fn read<T: DeserializeOwned>(
        &self,
        id: &OperationId,
        name: &str,
    ) -> dredge_core::Result<T> {
        let name = format!("{id}-{name}");
        let bytes = self.files.get(&name).ok_or_else(|| damaged(&name, "it is missing"))?;
        match &self.on_disk {
            Some(folder) => decode(&name, &std::fs::read(folder.path().join(&name)).unwrap()),
            None => decode(&name, bytes),
        }
    }
}
