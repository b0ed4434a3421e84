//! Rust objects that Java refers to by id, so that a stale handle is an error and not a crash.

use std::collections::BTreeMap;
use std::sync::Arc;

use dredge_core::{Error, Result};
use parking_lot::Mutex;

pub struct Handles<T> {
    table: Mutex<HandleTable<T>>,
}

struct HandleTable<T> {
    last_id: u64,
    objects: BTreeMap<u64, Arc<T>>,
}

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self { table: Mutex::new(HandleTable { last_id: 0, objects: BTreeMap::new() }) }
    }

    /// Ids are never used twice.
    pub fn insert(&self, object: impl Into<Arc<T>>) -> u64 {
        let mut table = self.table.lock();
        table.last_id += 1;
        let id = table.last_id;
        table.objects.insert(id, object.into());
        id
    }

    pub fn get(&self, id: u64) -> Result<Arc<T>> {
        let object = self.table.lock().objects.get(&id).cloned();
        object.ok_or_else(|| Error::unavailable(format!("Handle {id} is closed.")))
    }

    pub fn remove(&self, id: u64) -> Option<Arc<T>> {
        self.table.lock().objects.remove(&id)
    }
}
