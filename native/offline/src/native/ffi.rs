//! The calls of hashes.cc.

#![allow(unsafe_code, reason = "only RocksDB's C++ has its hashes")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;

use dredge_core::{Error, Result, quoted};
use dredge_format::sst::{FilterBits, Provenance};

type Handle = NonNull<c_void>;

unsafe extern "C" {
    fn dredge_filter_new(
        policy: *const u8,
        length: usize,
        format_version: u32,
        level: c_int,
        optimize_for_memory: bool,
    ) -> Option<Handle>;
    fn dredge_filter_free(filter: Handle);
    fn dredge_filter_name(filter: Handle) -> *const c_char;
    fn dredge_filter_builds(filter: Handle) -> bool;
    fn dredge_filter_add(filter: Handle, key: *const u8, length: usize);
    fn dredge_filter_add_with_prefix(
        filter: Handle,
        key: *const u8,
        length: usize,
        prefix: *const u8,
        prefix_length: usize,
    );
    fn dredge_filter_count(filter: Handle) -> usize;
    fn dredge_filter_keys_fitting(filter: Handle, bytes: usize) -> usize;
    fn dredge_filter_finish(filter: Handle, length: &mut usize) -> *const u8;
    fn dredge_unique_id(
        database: *const u8,
        database_length: usize,
        session: *const u8,
        session_length: usize,
        file_number: u64,
        id: &mut [u8; 16],
    ) -> bool;
}

/// Owns its handle, which is valid until it is dropped.
pub(super) struct FilterPolicy(Handle);

/// A policy that has a builder.
struct FilterBuilder(FilterPolicy);

impl FilterPolicy {
    /// For the files that a compaction writes into `level`. `text` is in RocksDB's syntax.
    pub fn new(text: &str, format: u32, level: usize, optimize_for_memory: bool) -> Result<Self> {
        let level = level as c_int;
        // SAFETY: the text is borrowed for the whole call, and the length is its own.
        let handle = unsafe {
            dredge_filter_new(text.as_ptr(), text.len(), format, level, optimize_for_memory)
        };
        let unknown = || Error::unsupported(format!("it has filter_policy={}", quoted(text)));
        handle.map(Self).ok_or_else(unknown)
    }

    pub fn name(&self) -> String {
        // SAFETY: the handle is valid, and a policy's name ends in a zero.
        unsafe { CStr::from_ptr(dredge_filter_name(self.0)) }.to_string_lossy().into_owned()
    }

    pub fn into_builder(self) -> Option<Box<dyn FilterBits>> {
        // SAFETY: the handle is valid.
        let builds = unsafe { dredge_filter_builds(self.0) };
        builds.then(|| Box::new(FilterBuilder(self)) as _)
    }
}

impl Drop for FilterPolicy {
    fn drop(&mut self) {
        // SAFETY: the handle is valid, and is not used again.
        unsafe { dredge_filter_free(self.0) }
    }
}

impl FilterBits for FilterBuilder {
    fn add(&mut self, key: &[u8]) {
        // SAFETY: the handle is valid and has a builder, which keeps only a hash of the key.
        unsafe { dredge_filter_add(self.0.0, key.as_ptr(), key.len()) }
    }

    fn add_with_prefix(&mut self, key: &[u8], prefix: &[u8]) {
        let handle = self.0.0;
        // SAFETY: as in `add`.
        unsafe {
            dredge_filter_add_with_prefix(
                handle,
                key.as_ptr(),
                key.len(),
                prefix.as_ptr(),
                prefix.len(),
            );
        }
    }

    fn count(&self) -> usize {
        // SAFETY: the handle is valid and has a builder.
        unsafe { dredge_filter_count(self.0.0) }
    }

    fn keys_fitting(&self, bytes: usize) -> usize {
        // SAFETY: the handle is valid and has a builder.
        unsafe { dredge_filter_keys_fitting(self.0.0, bytes) }
    }

    fn finish(&mut self) -> Vec<u8> {
        let mut length = 0;
        // SAFETY: the handle is valid and has a builder.
        let bits = unsafe { dredge_filter_finish(self.0.0, &mut length) };
        if length == 0 {
            return Vec::new();
        }
        // SAFETY: RocksDB keeps `length` bytes there until the next call.
        unsafe { std::slice::from_raw_parts(bits, length) }.to_vec()
    }
}

pub(super) fn unique_id(origin: &Provenance, file_number: u64) -> Result<[u8; 16]> {
    let Provenance { database_id: database, session_id: session, .. } = origin;
    let mut id = [0; 16];
    // SAFETY: both lengths are the slices' own, and the call writes 16 bytes.
    let is_made = unsafe {
        dredge_unique_id(
            database.as_ptr(),
            database.len(),
            session.as_ptr(),
            session.len(),
            file_number,
            &mut id,
        )
    };
    is_made.then_some(id).ok_or_else(|| Error::unsupported("its IDENTITY file is empty"))
}
