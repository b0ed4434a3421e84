//! Reads a range of rows in key order, without copying them.

#![allow(unsafe_code, reason = "the crate's iterator hides the pointer that wide_columns.cc needs")]

use std::ffi::c_int;
use std::{ptr, slice};

use dredge_core::{Error, Result};
use dredge_format::manifest::Family;
use librocksdb_sys as sys;
use rocksdb::{AsColumnFamilyRef, AsRawPtr};

use super::scan::{Reading, ScanRange};
use super::{ScratchDb, ffi};
use crate::errors::stopped;

unsafe extern "C" {
    fn dredge_wide_columns(
        iterator: *const sys::rocksdb_iterator_t,
        bytes: &mut usize,
    ) -> *const u8;
    safe fn dredge_count_cursor(change: c_int);
}

/// One call for many blocks, and still within the processor's cache.
const READ_BYTES: usize = 128 << 10;
/// The control is looked at only now and then, since that takes a lock.
const ROWS_BETWEEN_LOOKS: u32 = 4096;

pub(crate) struct Cursor<'a> {
    scratch_db: &'a ScratchDb,
    reading: Reading<'a>,
    moves: u32,
    options: *mut sys::rocksdb_readoptions_t,
    iterator: *mut sys::rocksdb_iterator_t,
    is_valid: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(
        reading: Reading<'a>,
        scratch_db: &'a ScratchDb,
        family: &Family,
        range: &'a ScanRange,
    ) -> Result<Self> {
        let handle = scratch_db.handle(family)?.inner();
        dredge_count_cursor(1);
        // SAFETY: the database, its handle and the bound, which RocksDB does not copy, all live for
        // `'a`. The options and the iterator are destroyed only by `drop`.
        let mut cursor = unsafe {
            let options = sys::rocksdb_readoptions_create();
            sys::rocksdb_readoptions_set_total_order_seek(options, 1);
            sys::rocksdb_readoptions_set_fill_cache(options, 0);
            sys::rocksdb_readoptions_set_readahead_size(options, READ_BYTES);
            if let Some(to) = &range.to {
                let bound = to.as_ptr().cast();
                let length = to.len();
                sys::rocksdb_readoptions_set_iterate_upper_bound(options, bound, length);
            }
            let iterator =
                sys::rocksdb_create_iterator_cf(scratch_db.db.as_raw_ptr(), options, handle);
            sys::rocksdb_iter_seek(iterator, range.from.as_ptr().cast(), range.from.len());
            Self { scratch_db, reading, moves: 0, options, iterator, is_valid: false }
        };
        cursor.settle().map(|()| cursor)
    }

    /// The key and the value; `None` at the end.
    pub fn row(&self) -> Option<(&[u8], &[u8])> {
        // SAFETY: a valid iterator's slices are never null, and last until it moves, which takes
        // `&mut self`.
        self.is_valid.then(|| unsafe {
            let bytes = |s: sys::rocksdb_slice_t| slice::from_raw_parts(s.data.cast(), s.size);
            let key = sys::rocksdb_iter_key_slice(self.iterator);
            let value = sys::rocksdb_iter_value_slice(self.iterator);
            (bytes(key), if value.size == 0 { &[][..] } else { bytes(value) })
        })
    }

    /// All the row's columns, unless it has only the default one that [`Self::row`] gives.
    pub fn wide_columns(&self) -> Option<Vec<u8>> {
        let mut bytes = 0;
        // SAFETY: the iterator is alive and valid. The result is null or `bytes` long, and is
        // copied before the next call.
        self.is_valid.then(|| unsafe {
            let columns = dredge_wide_columns(self.iterator, &mut bytes);
            (!columns.is_null()).then(|| slice::from_raw_parts(columns, bytes).to_vec())
        })?
    }

    pub fn advance(&mut self) -> Result<()> {
        if self.is_valid {
            // SAFETY: the iterator is alive and valid.
            unsafe { sys::rocksdb_iter_next(self.iterator) };
        }
        self.settle()
    }

    fn settle(&mut self) -> Result<()> {
        if self.moves.is_multiple_of(ROWS_BETWEEN_LOOKS) && self.reading.control.is_stopped() {
            self.is_valid = false;
            return Err(stopped());
        }
        self.moves = self.moves.wrapping_add(1);
        // SAFETY: the iterator is alive.
        self.is_valid = unsafe { sys::rocksdb_iter_valid(self.iterator) != 0 };
        if !self.is_valid {
            // Damage must not pass for the end.
            let mut error = ptr::null_mut();
            // SAFETY: the iterator is alive, and `check` frees the error.
            unsafe { sys::rocksdb_iter_get_error(self.iterator, &mut error) };
            return ffi::check(error).map_err(|status| self.scratch_db.failure(&status));
        }
        if self.reading.refuses_wide_columns && self.wide_columns().is_some() {
            return Err(Error::unsupported(
                "It holds wide-column rows, which Dredge cannot copy row by row. Compact each \
                 checkpoint with dredge compact --output.",
            ));
        }
        Ok(())
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        dredge_count_cursor(-1);
        // SAFETY: both were made by `new`, and the iterator goes before the options that it uses.
        unsafe {
            sys::rocksdb_iter_destroy(self.iterator);
            sys::rocksdb_readoptions_destroy(self.options);
        }
    }
}
