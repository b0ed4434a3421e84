//! Reads blocks, checks them, and decompresses them.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use dredge_core::lsm::Compression;

use super::checksum::{ChecksumType, Salt};
use super::codec::{COMPRESSIONS, Codec, states_its_length};
use super::footer::BlockHandle;
use super::tail::Tail;
use crate::coding::{fixed32, length, malformed, unsupported};

/// No block is held in memory beyond this, in any form.
pub(super) const MAX_BYTES: usize = 64 << 20;

/// A block as it lies in its file, with a checksum that has been verified.
#[derive(Clone, Copy)]
pub struct StoredBlock<'a> {
    /// They end in the compression type.
    pub(super) bytes: &'a [u8],
    pub(super) checksum_type: ChecksumType,
    /// Without a salt.
    pub(super) checksum: u32,
}

impl StoredBlock<'_> {
    pub(super) fn compression(&self) -> Compression {
        let known = self.bytes.last().and_then(|number| COMPRESSIONS.get(usize::from(*number)));
        known.map_or(Compression::Unknown, |(_, compression)| *compression)
    }
}

pub(super) struct BlockReader<F> {
    file: F,
    file_bytes: u64,
    checksum_type: ChecksumType,
    salt: Salt,
    /// The file's bytes from `window_offset` on.
    window: Vec<u8>,
    window_offset: u64,
    /// The block last read: its place in the window, and its checksum.
    last: (Range<usize>, u32),
}

impl<F: Read + Seek> BlockReader<F> {
    pub fn new(file: F, tail: &Tail) -> Self {
        Self {
            file,
            file_bytes: tail.file_bytes,
            checksum_type: tail.footer.checksum_type,
            salt: tail.footer.salt,
            window: Vec::new(),
            window_offset: 0,
            last: (0..0, 0),
        }
    }

    /// Reads at least `read_ahead` bytes, if it must read at all.
    pub fn read(&mut self, handle: BlockHandle, read_ahead: usize) -> io::Result<()> {
        let place = self.fetch(handle, read_ahead)?;
        self.check(handle, place)
    }

    /// As [`Self::read`], for a block in which `patched` were zeros when it got its checksum.
    pub fn read_patched(&mut self, handle: BlockHandle, patched: &[u8]) -> io::Result<()> {
        let place = self.fetch(handle, 0)?;
        let block = &self.window[place.clone()];
        let found = block.windows(patched.len()).enumerate().filter(|(_, bytes)| *bytes == patched);
        for start in found.map(|(at, _)| place.start + at).take(8).collect::<Vec<_>>() {
            self.window[start..][..patched.len()].fill(0);
            let checked = self.check(handle, place.clone());
            self.window[start..][..patched.len()].copy_from_slice(patched);
            if checked.is_ok() {
                return checked;
            }
        }
        self.check(handle, place)
    }

    pub fn last(&self) -> StoredBlock<'_> {
        let (place, checksum) = &self.last;
        let bytes = self.window.get(place.clone()).unwrap_or_default();
        StoredBlock { bytes, checksum_type: self.checksum_type, checksum: *checksum }
    }

    /// Puts the contents of the block last read into `raw`.
    pub fn unpack(&self, codec: &mut dyn Codec, raw: &mut Vec<u8>) -> io::Result<()> {
        let block = self.last();
        let compression = block.compression();
        let packed = block.bytes.split_last().map_or(block.bytes, |(_, packed)| packed);
        if compression == Compression::None {
            packed.clone_into(raw);
            return Ok(());
        }
        if !codec.reads(compression) {
            return Err(unsupported(format!("it has blocks with the compression {compression:?}")));
        }
        let offset = self.window_offset + self.last.0.start as u64;
        let damage = || malformed(format!("its block at byte {offset} does not decompress"));
        let mut rest = packed;
        let raw_bytes = length(&mut rest).ok_or_else(damage)?;
        if raw_bytes > MAX_BYTES {
            return Err(too_large());
        }
        raw.resize(raw_bytes, 0);
        let packed = if states_its_length(compression) { packed } else { rest };
        if codec.decompress(compression, packed, raw) { Ok(()) } else { Err(damage()) }
    }

    /// The place in the window of the block and its compression type.
    fn fetch(&mut self, handle: BlockHandle, read_ahead: usize) -> io::Result<Range<usize>> {
        if handle.end() > self.file_bytes {
            return Err(malformed(format!("its block at byte {} is cut short", handle.offset)));
        }
        if handle.bytes > MAX_BYTES as u64 {
            return Err(too_large());
        }
        let window_end = self.window_offset + self.window.len() as u64;
        if handle.offset < self.window_offset || handle.end() > window_end {
            let end = handle.end().max(handle.offset + read_ahead as u64).min(self.file_bytes);
            self.window.resize((end - handle.offset) as usize, 0);
            self.window_offset = handle.offset;
            self.file.seek(SeekFrom::Start(handle.offset))?;
            self.file.read_exact(&mut self.window)?;
        }
        let start = (handle.offset - self.window_offset) as usize;
        Ok(start..start + handle.bytes as usize + 1)
    }

    fn check(&mut self, handle: BlockHandle, place: Range<usize>) -> io::Result<()> {
        let checksum = self.checksum_type.of(&self.window[place.clone()]);
        if fixed32(&self.window[place.end..]) != Some(self.salt.apply(checksum, handle.offset)) {
            let offset = handle.offset;
            return Err(malformed(format!("its block at byte {offset} fails its checksum")));
        }
        self.last = (place, checksum);
        Ok(())
    }
}

pub(super) fn too_large() -> io::Error {
    unsupported(format!("it has a block or an index of more than {} MB", MAX_BYTES >> 20))
}
