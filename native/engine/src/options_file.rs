//! Finds and reads a database's newest OPTIONS file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use dredge_core::lsm::LsmSettings;
use dredge_core::{Error, Result, shown};
use dredge_format::options::{column_families, parse};

use crate::errors::{dropped, unreadable};

/// Room for some thousands of column families.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Of a column family that is open.
pub fn read(folder: &Path, column_family: &[u8]) -> Result<LsmSettings> {
    let text = load(folder)?.1;
    let names = column_families(&text);
    if !names.is_empty() && names.iter().all(|name| name != column_family) {
        return Err(dropped());
    }
    parse(&text, column_family)
}

/// The path and the text of the newest OPTIONS file.
pub fn load(folder: &Path) -> Result<(PathBuf, Vec<u8>)> {
    // RocksDB removes old OPTIONS files whenever it writes a new one.
    let mut attempts = 1..5;
    loop {
        let path = newest(folder).map_err(|e| unreadable(folder, e))?.ok_or_else(|| {
            Error::unsupported(format!(
                "{} holds no OPTIONS file. Reopen the database to have one written.",
                shown(folder)
            ))
        })?;
        let mut text = Vec::new();
        match File::open(&path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut text)) {
            Ok(_) => return Ok((path, text)),
            Err(e) if e.kind() == ErrorKind::NotFound && attempts.next().is_some() => {}
            Err(e) => return Err(unreadable(&path, e)),
        }
    }
}

fn newest(folder: &Path) -> io::Result<Option<PathBuf>> {
    let mut newest = None;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let number = name.to_str().and_then(|n| n.strip_prefix("OPTIONS-")?.parse::<u64>().ok());
        newest = newest.max(number.map(|number| (number, name)));
    }
    Ok(newest.map(|(_, name)| folder.join(name)))
}
