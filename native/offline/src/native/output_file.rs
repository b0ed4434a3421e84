//! A new file that a thread of its own writes and syncs, so that the merge can go on meanwhile.
//!
//! It bypasses the page cache where the file system allows that. Filling the cache would take about
//! as long as all the rest of copying a block.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{Builder, JoinHandle};

use dredge_engine::start_writeback;
use rustix::fs::{OFlags, fcntl_setfl};

const CHUNK_BYTES: usize = 1 << 20;
const CHUNKS_WAITING: usize = 8;
/// Direct writes must start at such a multiple, in memory too.
const ALIGNMENT: usize = 4096;

pub(super) struct OutputFile {
    chunk: Chunk,
    full: SyncSender<Chunk>,
    written: Receiver<Chunk>,
    thread: Option<Syncing>,
}

pub(super) struct Syncing(JoinHandle<io::Result<()>>);

/// All but a file's last one are full.
struct Chunk {
    memory: Vec<u8>,
    start: usize,
}

impl Chunk {
    fn new() -> Self {
        let mut memory = Vec::<u8>::with_capacity(ALIGNMENT + CHUNK_BYTES);
        let start = memory.as_ptr().align_offset(ALIGNMENT) % ALIGNMENT;
        memory.resize(start, 0);
        Self { memory, start }
    }

    fn room(&self) -> usize {
        self.start + CHUNK_BYTES - self.memory.len()
    }
}

impl OutputFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::create_new(path)?;
        let (full, to_write) = sync_channel(CHUNKS_WAITING);
        let (give_back, written) = channel();
        let write = move || write_chunks(&file, &to_write, &give_back);
        let thread = Some(Syncing(Builder::new().name("dredge-output".into()).spawn(write)?));
        Ok(Self { chunk: Chunk::new(), full, written, thread })
    }

    pub fn finish(self) -> io::Result<Syncing> {
        // If the thread has failed, waiting for it gives the cause.
        drop(self.full.send(self.chunk));
        self.thread.ok_or_else(ended)
    }

    #[cold]
    fn hand_over(&mut self) -> io::Result<()> {
        let next = self.written.try_recv().unwrap_or_else(|_| Chunk::new());
        match self.full.send(std::mem::replace(&mut self.chunk, next)) {
            Ok(()) => Ok(()),
            Err(_) => self.thread.take().ok_or_else(ended)?.wait().and(Err(ended())),
        }
    }
}

impl Write for OutputFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.chunk.room());
        self.chunk.memory.extend_from_slice(&bytes[..taken]);
        if self.chunk.room() == 0 {
            self.hand_over()?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Syncing {
    /// The file is durable when this succeeds.
    pub fn wait(self) -> io::Result<()> {
        self.0.join().unwrap_or_else(|_| Err(ended()))
    }
}

fn write_chunks(file: &File, chunks: &Receiver<Chunk>, written: &Sender<Chunk>) -> io::Result<()> {
    let mut is_direct = fcntl_setfl(file, OFlags::DIRECT).is_ok();
    for (offset, mut chunk) in (0..).step_by(CHUNK_BYTES).zip(chunks) {
        let bytes = &chunk.memory[chunk.start..];
        let is_last = chunk.room() > 0;
        is_direct = is_direct
            && !is_last
            && match file.write_all_at(bytes, offset) {
                // This file system wants another alignment.
                Err(cause) if cause.kind() == ErrorKind::InvalidInput => false,
                other => other.map(|()| true)?,
            };
        if !is_direct {
            fcntl_setfl(file, OFlags::empty())?;
            file.write_all_at(bytes, offset)?;
            start_writeback(file);
        }
        if is_last {
            return file.sync_all();
        }
        chunk.memory.truncate(chunk.start);
        drop(written.send(chunk));
    }
    Err(ended())
}

fn ended() -> io::Error {
    io::Error::other("its writer has ended")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_any_length_arrives_whole() {
        let folder = tempfile::tempdir().unwrap();
        for length in [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, 12 * CHUNK_BYTES + 4097] {
            let mut bytes = vec![0; length];
            fastrand::Rng::with_seed(1).fill(&mut bytes);
            let path = folder.path().join(length.to_string());
            let mut file = OutputFile::create(&path).unwrap();
            bytes.chunks(3001).for_each(|piece| file.write_all(piece).unwrap());
            file.finish().unwrap().wait().unwrap();
            assert!(std::fs::read(path).unwrap() == bytes, "{length} bytes");
        }
    }
}
