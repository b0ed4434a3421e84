//! Sends new SST files to the disk while they are being written.
//!
//! RocksDB syncs each output file when it is complete, and the step stands still meanwhile. With
//! most of the file already on its way, that wait is short, and the disk sees an even load instead
//! of bursts. This is only a hint to the kernel: if any part fails, the run is merely slower.

#![allow(unsafe_code, reason = "no safe binding has sync_file_range")]

use std::collections::VecDeque;
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use rustix::fs::inotify;

use crate::file_number;

/// RocksDB writes a megabyte at a time, which takes it longer than this.
const INTERVAL: Duration = Duration::from_millis(5);

pub(super) struct WriteBehind {
    folder: PathBuf,
    creations: OwnedFd,
    /// The newest files, each with the length that has been sent.
    newest: VecDeque<(PathBuf, u64)>,
    capacity: usize,
}

impl WriteBehind {
    pub fn watch(folder: &Path, threads: usize) -> Option<Self> {
        let flags = inotify::CreateFlags::CLOEXEC | inotify::CreateFlags::NONBLOCK;
        let creations = inotify::init(flags).ok()?;
        inotify::add_watch(&creations, folder, inotify::WatchFlags::CREATE).ok()?;
        // RocksDB's own flush and compaction make files too.
        let capacity = threads + 2;
        Some(Self { folder: folder.to_owned(), creations, newest: VecDeque::new(), capacity })
    }

    /// `busy` says whether any step is running. Returns when its sender is dropped.
    pub fn run(mut self, busy: &Receiver<bool>) {
        let mut is_busy = false;
        loop {
            match busy.recv_timeout(if is_busy { INTERVAL } else { Duration::MAX }) {
                Ok(now) => is_busy = now,
                Err(RecvTimeoutError::Timeout) => self.send_new_bytes(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn send_new_bytes(&mut self) {
        self.note_new_files();
        for (path, sent) in &mut self.newest {
            let length = path.metadata().map_or(0, |metadata| metadata.len());
            if length > *sent
                && let Ok(file) = File::open(path)
            {
                start_writeback(&file);
                *sent = length;
            }
        }
    }

    fn note_new_files(&mut self) {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut events = inotify::Reader::new(&self.creations, &mut buffer);
        while let Ok(event) = events.next() {
            let name = event.file_name().and_then(|name| name.to_str().ok()).map(Path::new);
            if let Some(name) = name.filter(|name| file_number(name).is_some()) {
                self.newest.truncate(self.capacity - 1);
                self.newest.push_front((self.folder.join(name), 0));
            }
        }
    }
}

/// Does not wait, and so cannot use up a write error that the writer's own sync must see.
pub fn start_writeback(file: &File) {
    // SAFETY: the call takes no pointer, and `file` keeps the descriptor open while it lasts.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_newest_sst_files_as_they_grow() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, bytes| std::fs::write(folder.path().join(name), vec![0; bytes]);
        write("000001.sst", 1).unwrap();
        let mut watcher = WriteBehind::watch(folder.path(), 1).unwrap();
        for name in ["000002.sst", "000003.sst", "000004.log", "000005.sst", "000006.sst"] {
            write(name, 10).unwrap();
        }
        watcher.send_new_bytes();
        write("000005.sst", 30).unwrap();
        watcher.send_new_bytes();

        let sent = watcher.newest.iter().map(|(path, sent)| (file_number(path).unwrap(), *sent));
        assert_eq!(sent.collect::<Vec<_>>(), [(6, 10), (5, 30), (3, 10)]);
    }
}
