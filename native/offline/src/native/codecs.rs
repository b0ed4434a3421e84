//! LZ4, ZSTD and Snappy, from the libraries that RocksDB is linked with.

#![allow(unsafe_code, reason = "LZ4 and Snappy are C libraries")]

use std::ffi::c_int;

use dredge_core::lsm::Compression;
use dredge_format::sst::{Codec, DEFAULT_LEVEL};
use zstd_safe::{CCtx, DCtx};

unsafe extern "C" {
    fn snappy_compress(raw: *const u8, bytes: usize, packed: *mut u8, room: &mut usize) -> c_int;
    fn snappy_uncompress(packed: *const u8, bytes: usize, raw: *mut u8, room: &mut usize) -> c_int;
}

/// ZSTD's contexts are made when first needed, and serve every block after that.
#[derive(Default)]
pub(super) struct Codecs {
    compressor: Option<CCtx<'static>>,
    decompressor: Option<DCtx<'static>>,
}

impl Codecs {
    pub fn new() -> Self {
        Self::default()
    }
}

impl Codec for Codecs {
    fn reads(&self, compression: Compression) -> bool {
        matches!(compression, Compression::Lz4 | Compression::Zstd | Compression::Snappy)
    }

    fn decompress(&mut self, compression: Compression, packed: &[u8], raw: &mut [u8]) -> bool {
        let written = match compression {
            Compression::Lz4 => lz4_decompress(packed, raw),
            Compression::Snappy => snappy(snappy_uncompress, packed, raw),
            Compression::Zstd => {
                self.decompressor.get_or_insert_with(DCtx::create).decompress(raw, packed).ok()
            }
            _ => None,
        };
        written == Some(raw.len())
    }

    fn compress(
        &mut self,
        compression: Compression,
        level: i32,
        raw: &[u8],
        packed: &mut [u8],
    ) -> Option<usize> {
        // For both libraries, 0 is the default.
        let level = if level == DEFAULT_LEVEL { 0 } else { level };
        match compression {
            Compression::Lz4 => lz4_compress(raw, packed, level.saturating_neg()),
            Compression::Snappy => snappy(snappy_compress, raw, packed),
            Compression::Zstd => {
                self.compressor.get_or_insert_with(CCtx::create).compress(packed, raw, level).ok()
            }
            _ => None,
        }
    }
}

fn lz4_decompress(from: &[u8], to: &mut [u8]) -> Option<usize> {
    let (bytes, room) = (from.len().try_into().ok()?, to.len().try_into().ok()?);
    // SAFETY: both lengths are the slices' own, and this call stays within them for any input.
    let written = unsafe {
        lz4_sys::LZ4_decompress_safe(from.as_ptr().cast(), to.as_mut_ptr().cast(), bytes, room)
    };
    written.try_into().ok()
}

fn lz4_compress(from: &[u8], to: &mut [u8], acceleration: i32) -> Option<usize> {
    let (bytes, room) = (from.len().try_into().ok()?, to.len().try_into().ok()?);
    let (from, to) = (from.as_ptr().cast(), to.as_mut_ptr().cast());
    // SAFETY: both lengths are the slices' own.
    let written = unsafe { lz4_sys::LZ4_compress_fast(from, to, bytes, room, acceleration) };
    usize::try_from(written).ok().filter(|written| *written > 0)
}

type SnappyCall = unsafe extern "C" fn(*const u8, usize, *mut u8, &mut usize) -> c_int;

fn snappy(call: SnappyCall, from: &[u8], to: &mut [u8]) -> Option<usize> {
    let mut bytes = to.len();
    // SAFETY: both lengths are the slices' own, and both calls first check that `to` has room.
    let status = unsafe { call(from.as_ptr(), from.len(), to.as_mut_ptr(), &mut bytes) };
    (status == 0).then_some(bytes)
}
