//! An SST file that the native engine reads.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use dredge_core::lsm::Key;
use dredge_core::{Error, Result};
use dredge_format::FileName;
use dredge_format::manifest::FileMetadata;
use dredge_format::sst::{BlockIndex, TableReader};

use super::codecs::Codecs;
use crate::errors::{Doing, damaged};

pub(super) struct Input<'a> {
    pub file: &'a FileMetadata,
    path: PathBuf,
}

impl<'a> Input<'a> {
    pub fn new(file: &'a FileMetadata, folder: &Path) -> Self {
        Self { file, path: FileName::Table(file.number).within(folder) }
    }

    pub fn open(&self) -> Result<TableReader<File>> {
        let open = |file| TableReader::open(file, self.file.largest_seqno, &Codecs::new());
        let table = self.reading(File::open(&self.path).and_then(open))?;
        if table.file_bytes() != self.file.bytes {
            return Err(self.damaged("its size is not the one in the MANIFEST"));
        }
        Ok(table)
    }

    pub fn index(&self) -> Result<BlockIndex> {
        self.reading(self.open()?.index(&mut Codecs::new()))
    }

    /// Names the file in an error. What is not understood gets a clause as its message.
    #[inline]
    pub fn reading<T>(&self, result: io::Result<T>) -> Result<T> {
        match result {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {
                let name = FileName::Table(self.file.number).to_string();
                Err(Error::unsupported(cause.to_string().replacen("it", &name, 1)))
            }
            other => other.doing("read", &self.path),
        }
    }

    pub fn damaged(&self, cause: &str) -> Error {
        damaged(&self.path, cause)
    }

    /// The smallest key above all that the file speaks of.
    pub fn end(&self) -> Key {
        let last = &self.file.range.last;
        if self.file.excludes_last { last.clone() } else { last.successor() }
    }

    /// Of its data blocks, from one key up to another.
    pub fn bytes_between(&self, from: &Key, to: &Key) -> Result<u64> {
        let range = &self.file.range;
        if *to <= range.first || range.last < *from {
            return Ok(0);
        }
        let index = self.index()?;
        let [from, to] = [from, to].map(|key| index.bytes_before(index.seek(&key.0)));
        Ok(to.saturating_sub(from))
    }
}
