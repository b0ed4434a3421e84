//! Rids a MANIFEST of the first and last keys of its dead files.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek};

use super::edit::decode;
use crate::log;

/// Bytes that take the place of one record. The length stays, so later records stay where they are.
#[derive(Debug)]
pub struct Patch {
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// Finds the records that hold such keys, one at a time: a MANIFEST can have a gigabyte.
pub struct Scrubber<F> {
    reader: log::Reader<F>,
    dead_files: BTreeSet<u64>,
}

impl<F: Read + Seek> Scrubber<F> {
    /// RocksDB looks only at the number of a file that a later record removes.
    pub fn new(mut file: F, dead_files: BTreeSet<u64>) -> io::Result<Self> {
        file.rewind()?;
        Ok(Self { reader: log::Reader::new(file), dead_files })
    }

    /// `None` at the end.
    pub fn next_patch(&mut self) -> io::Result<Option<Patch>> {
        loop {
            let offset = self.reader.end();
            let Some(record) = self.reader.next_record()? else { return Ok(None) };
            let mut scrubbed = record.clone();
            decode(&record)?.zero_keys(&mut scrubbed, &self.dead_files);
            if scrubbed == record {
                continue;
            }
            let bytes = log::encode(offset, &[scrubbed]);
            if offset + bytes.len() as u64 != self.reader.end() {
                let problem = "its records are laid out in a way that Dredge does not know";
                return Err(io::Error::new(io::ErrorKind::Unsupported, problem));
            }
            return Ok(Some(Patch { offset, bytes }));
        }
    }
}
