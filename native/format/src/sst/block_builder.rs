//! Writes RocksDB's key-value blocks.

use super::entry::common_prefix;
use crate::coding::put_varint;

pub(super) struct BlockBuilder {
    bytes: Vec<u8>,
    restarts: Vec<u32>,
    restart_interval: usize,
    /// Entries since the last restart.
    run: usize,
    last_key: Vec<u8>,
}

impl BlockBuilder {
    pub fn new(restart_interval: usize) -> Self {
        Self {
            bytes: Vec::new(),
            restarts: vec![0],
            restart_interval,
            run: 0,
            last_key: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn last_key(&self) -> &[u8] {
        &self.last_key
    }

    /// Of the finished block.
    pub fn len(&self) -> usize {
        self.bytes.len() + 4 * self.restarts.len() + 4
    }

    /// `tag` follows the key, and is never shared.
    #[inline(always)]
    pub fn add(&mut self, key: &[u8], tag: &[u8], value: &[u8]) {
        let shared = self.begin(key, tag);
        put_varint(&mut self.bytes, value.len() as u64);
        self.put_key(key, tag, shared);
        self.bytes.extend_from_slice(value);
    }

    /// For an index whose values have no length: `delta` stands in where the key shares bytes.
    pub fn add_either(&mut self, key: &[u8], tag: &[u8], whole: &[u8], delta: &[u8]) {
        let shared = self.begin(key, tag);
        self.put_key(key, tag, shared);
        self.bytes.extend_from_slice(if shared > 0 { delta } else { whole });
    }

    /// Shows the finished block to `take`, and starts a new one.
    pub fn finish<T>(&mut self, take: impl FnOnce(&[u8]) -> T) -> T {
        let count = self.restarts.len() as u32;
        for number in self.restarts.iter().chain([&count]) {
            self.bytes.extend_from_slice(&number.to_le_bytes());
        }
        let taken = take(&self.bytes);
        self.bytes.clear();
        self.restarts.truncate(1);
        self.run = 0;
        self.last_key.clear();
        taken
    }

    /// Gives the number of bytes that the key shares with the last one.
    #[inline]
    fn begin(&mut self, key: &[u8], tag: &[u8]) -> usize {
        if self.run >= self.restart_interval {
            self.restarts.push(self.bytes.len() as u32);
            self.run = 0;
        }
        let shared = if self.run == 0 { 0 } else { common_prefix(&self.last_key, key) };
        self.run += 1;
        put_varint(&mut self.bytes, shared as u64);
        put_varint(&mut self.bytes, (key.len() - shared + tag.len()) as u64);
        shared
    }

    #[inline(always)]
    fn put_key(&mut self, key: &[u8], tag: &[u8], shared: usize) {
        self.last_key.truncate(shared);
        match &key[shared..] {
            // Dense keys differ in a byte or two, which is not worth two calls of `memcpy`.
            own @ ([_] | [_, _]) => own.iter().for_each(|byte| {
                self.bytes.push(*byte);
                self.last_key.push(*byte);
            }),
            own => {
                self.bytes.extend_from_slice(own);
                self.last_key.extend_from_slice(own);
            }
        }
        self.bytes.extend_from_slice(tag);
    }
}
