//! The calls that the `rocksdb` crate lacks.

#![allow(unsafe_code, reason = "CompactFiles exists only in RocksDB's C API")]

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::Once;

use dredge_core::picker::Step;
use dredge_format::FileName;
use librocksdb_sys as sys;
use rocksdb::{AsColumnFamilyRef, AsRawPtr, ColumnFamily, DB, Options};

unsafe extern "C" {
    safe fn dredge_register_keep_operands();
    safe fn dredge_register_no_recovery();
    fn dredge_has_wide_entry(
        options: *const sys::rocksdb_options_t,
        path: *const c_char,
        error: &mut *mut c_char,
    ) -> bool;
}

/// Lets an option string name the classes of operands.cc and recovery.cc.
pub(super) fn register_classes() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        dredge_register_keep_operands();
        dredge_register_no_recovery();
    });
}

/// `kDisableCompressionOption`: whatever the column family says for the output level.
const OWN_COMPRESSION: i32 = 0xff;

/// The files written, or RocksDB's words for the failure. `family` is a handle of `db`.
pub(super) fn compact_files(
    db: &DB,
    family: &ColumnFamily,
    step: &Step,
    subcompactions: usize,
) -> Result<Vec<FileName>, String> {
    let names = step.inputs.iter().map(|number| CString::new(FileName::Table(*number).to_string()));
    let names: Vec<CString> = names.flatten().collect();
    let inputs: Vec<*const c_char> = names.iter().map(|name| name.as_ptr()).collect();
    let mut outputs = ptr::null_mut();
    let mut count = 0;
    let mut error = ptr::null_mut();
    // SAFETY: the database, its handle and the names are borrowed for the whole call, and the
    // options are destroyed once, after their last use. A null job info is allowed.
    unsafe {
        let options = sys::rocksdb_compaction_options_create();
        sys::rocksdb_compaction_options_set_compression(options, OWN_COMPRESSION);
        sys::rocksdb_compaction_options_set_output_file_size_limit(options, step.file_bytes);
        sys::rocksdb_compaction_options_set_max_subcompactions(options, subcompactions as u32);
        sys::rocksdb_compact_files_cf(
            db.as_raw_ptr(),
            family.inner(),
            options,
            inputs.as_ptr(),
            inputs.len(),
            step.output_level as i32,
            0,
            &mut outputs,
            &mut count,
            ptr::null_mut(),
            &mut error,
        );
        sys::rocksdb_compaction_options_destroy(options);
    }
    check(error)?;
    let output = |index| {
        // SAFETY: after a success, `outputs` holds `count` strings that end in a zero.
        let path = unsafe { CStr::from_ptr(*outputs.add(index)) }.to_string_lossy();
        FileName::parse(path.rsplit('/').next()?)
    };
    let written = (0..count).filter_map(output).collect();
    // SAFETY: the list is RocksDB's, and nothing refers to it any more.
    unsafe { sys::rocksdb_compact_files_output_file_names_destroy(outputs, count) };
    Ok(written)
}

pub(super) fn has_wide_entry(options: &Options, file: &Path) -> Result<bool, String> {
    let path = CString::new(file.as_os_str().as_bytes()).map_err(|e| e.to_string())?;
    let mut error = ptr::null_mut();
    // SAFETY: the options and the path are borrowed for the whole call. `check` frees the error.
    let found = unsafe { dredge_has_wide_entry(options.as_raw_ptr(), path.as_ptr(), &mut error) };
    check(error).map(|()| found)
}

pub(super) fn check(error: *mut c_char) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: RocksDB sets an error to a string that ends in a zero, and leaves it to us to free.
    unsafe {
        let message = CStr::from_ptr(error).to_string_lossy().into_owned();
        sys::rocksdb_free(error.cast());
        Err(message)
    }
}
