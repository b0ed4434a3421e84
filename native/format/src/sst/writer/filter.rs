//! Writes an SST file's filter, whole or in the partitions of its index.

use std::io::{self, Write};

use dredge_core::lsm::Filter;

use super::index::IndexWriter;
use super::options::TableOptions;
use super::sink::BlockSink;
use crate::sst::footer::BlockHandle;
use crate::sst::tail::{FULL_FILTER, PARTITIONED_FILTER};

/// Turns keys into a filter's bits. RocksDB's own code does that, since only it has the hash.
pub trait FilterBits {
    fn add(&mut self, key: &[u8]);

    fn add_with_prefix(&mut self, key: &[u8], prefix: &[u8]);

    /// Since the last [`Self::finish`], without repeats.
    fn count(&self) -> usize;

    fn keys_fitting(&self, bytes: usize) -> usize;

    fn finish(&mut self) -> Vec<u8>;
}

pub(super) struct FilterWriter<'a> {
    options: &'a TableOptions,
    bits: Box<dyn FilterBits>,
    keys_per_partition: Option<usize>,
    partitions: Vec<Vec<u8>>,
    entries: u64,
}

pub(super) struct WrittenFilter {
    /// In the metaindex.
    pub name: String,
    pub root: BlockHandle,
    pub bytes: u64,
    pub entries: u64,
}

impl<'a> FilterWriter<'a> {
    pub fn new(options: &'a TableOptions, bits: Box<dyn FilterBits>) -> Self {
        let keys_per_partition = (options.layout.filter == Filter::Partitioned)
            .then(|| bits.keys_fitting(options.nearly_full(options.metadata_block_size)).max(1));
        Self { options, bits, keys_per_partition, partitions: Vec::new(), entries: 0 }
    }

    #[inline]
    pub fn add(&mut self, key: &[u8]) {
        match (self.options.whole_key_filtering, self.prefix_of(key)) {
            (true, Some(prefix)) => self.bits.add_with_prefix(key, prefix),
            (true, None) => self.bits.add(key),
            (false, Some(prefix)) => self.bits.add(prefix),
            (false, None) => {}
        }
    }

    pub fn is_partition_full(&self) -> bool {
        self.keys_per_partition.is_some_and(|most| self.bits.count() >= most)
    }

    /// A seek for a prefix can land on either side of the cut, so each side has the other's prefix.
    pub fn end_partition(&mut self, last: &[u8], next: &[u8]) {
        if self.keys_per_partition.is_none() {
            return;
        }
        if let Some(prefix) = self.prefix_of(next) {
            self.bits.add(prefix);
        }
        self.finish_bits();
        if let Some(prefix) = self.prefix_of(last) {
            self.bits.add(prefix);
        }
    }

    /// `None` if no key went into it.
    pub fn write(
        mut self,
        sink: &mut BlockSink<impl Write>,
        index: &IndexWriter,
    ) -> io::Result<Option<WrittenFilter>> {
        if self.bits.count() > 0 {
            self.finish_bits();
        }
        if self.entries == 0 {
            return Ok(None);
        }
        let handles = self.partitions.iter().map(|partition| sink.write(partition, false));
        let mut handles = handles.collect::<io::Result<Vec<_>>>()?;
        let mut kind = FULL_FILTER;
        if self.keys_per_partition.is_some() {
            kind = PARTITIONED_FILTER;
            handles.push(sink.write(&index.list_partitions(&handles), false)?);
        }
        Ok(handles.last().map(|root| WrittenFilter {
            // Under this name, RocksDB looks for all its own kinds of filter.
            name: format!("{kind}rocksdb.BuiltinBloomFilter"),
            root: *root,
            bytes: handles.iter().map(|handle| handle.bytes).sum(),
            entries: self.entries,
        }))
    }

    fn prefix_of<'k>(&self, key: &'k [u8]) -> Option<&'k [u8]> {
        self.options.prefix?.of(key)
    }

    fn finish_bits(&mut self) {
        self.entries += self.bits.count() as u64;
        self.partitions.push(self.bits.finish());
    }
}
