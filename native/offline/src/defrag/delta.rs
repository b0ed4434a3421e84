//! Writes one column family's changes to SST files, and ingests them.

use std::path::PathBuf;

use dredge_core::Result;
use dredge_format::manifest::Family;
use rocksdb::{IngestExternalFileOptions, Options, SstFileWriter};

use crate::errors::Doing;
use crate::scratch_db::ScratchDb;

pub(super) struct Delta<'a> {
    scratch_db: &'a ScratchDb,
    options: &'a Options,
    /// A file is closed at this size, which also bounds the memory for its index and filter.
    file_bytes: u64,
    writer: Option<SstFileWriter<'a>>,
    files: Vec<PathBuf>,
    closed_bytes: u64,
    pub puts: u64,
    pub deletes: u64,
}

impl<'a> Delta<'a> {
    pub fn new(scratch_db: &'a ScratchDb, options: &'a Options, file_bytes: u64) -> Self {
        Self {
            scratch_db,
            options,
            file_bytes,
            writer: None,
            files: Vec::new(),
            closed_bytes: 0,
            puts: 0,
            deletes: 0,
        }
    }

    pub fn bytes(&self) -> u64 {
        self.closed_bytes + self.writer.as_ref().map_or(0, SstFileWriter::file_size)
    }

    /// Keys come in order. No value means a delete.
    pub fn add(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let failure = |error: rocksdb::Error| self.scratch_db.failure(error.as_ref());
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => {
                let path = self.scratch_db.folder().join(format!("delta-{}", self.files.len()));
                let writer = SstFileWriter::create(self.options);
                writer.open(&path).map_err(failure)?;
                self.files.push(path);
                none.insert(writer)
            }
        };
        let (added, count) = match value {
            Some(value) => (writer.put(key, value), &mut self.puts),
            None => (writer.delete(key), &mut self.deletes),
        };
        *count += 1;
        added.map_err(failure)?;
        if writer.file_size() >= self.file_bytes { self.close() } else { Ok(()) }
    }

    pub fn ingest(&mut self, family: &Family) -> Result<()> {
        self.close()?;
        let db = &self.scratch_db.db;
        let handle = self.scratch_db.handle(family)?;
        let mut moving = IngestExternalFileOptions::default();
        moving.set_move_files(true);
        // Files that come together share a sequence number, which RocksDB 6 rejects in L0.
        for file in self.files.drain(..) {
            let ingested = db.ingest_external_file_cf_opts(handle, &moving, vec![file]);
            ingested.map_err(|error| self.scratch_db.failure(error.as_ref()))?;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        if let Some((mut writer, path)) = self.writer.take().zip(self.files.last()) {
            writer.finish().map_err(|error| self.scratch_db.failure(error.as_ref()))?;
            self.closed_bytes += path.metadata().doing("read", path)?.len();
        }
        Ok(())
    }
}
