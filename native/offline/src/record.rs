//! Dredge's own small files, in the envelope of all its records: a format version and a checksum.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use dredge_core::{ErrorCode, Result, envelope};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::folder::disk::Ownership;

/// `None` if there is no such file. The error is a clause on the file, such as "is damaged".
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> std::result::Result<Option<T>, String> {
    match fs::read(path).map(|bytes| envelope::decode("file", &bytes)) {
        Ok(Ok(record)) => Ok(Some(record)),
        Ok(Err(error)) if error.code == ErrorCode::UnknownFormat => {
            Err("comes from a newer Dredge".into())
        }
        Ok(Err(_)) => Err("is damaged".into()),
        Err(e) if e.kind() == ErrorKind::NotFound => Ok(None),
        Err(e) => Err(format!("cannot be read ({e})")),
    }
}

pub(crate) fn write(path: &Path, record: &impl Serialize, ownership: Ownership) -> Result<()> {
    ownership.replace(path, &envelope::encode(record), path.parent().unwrap_or(path))
}
