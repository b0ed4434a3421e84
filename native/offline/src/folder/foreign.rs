//! Folders that look like a RocksDB database and are none.

use std::fs;
use std::path::Path;

/// A sentence's end that names the folder's kind and says what to do, after "it is".
pub(super) fn kind(folder: &Path) -> Option<&'static str> {
    let names = fs::read_dir(folder).ok()?.flatten();
    let names: Vec<_> =
        names.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let options = || names.iter().filter(|name| name.starts_with("OPTIONS-"));
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let is_pebbles = |name: &String| {
        fs::read_to_string(folder.join(name)).is_ok_and(|text| text.contains("pebble_version="))
    };
    if is_backup(folder) || folder.parent().is_some_and(is_private_part_of_backup) {
        Some(
            "a backup of RocksDB's BackupEngine, which lists every file. Restore it, compact the \
             result, and take a new backup",
        )
    } else if options().any(is_pebbles) {
        Some("a Pebble database. Compact it with Pebble's own tools")
    } else if has("CURRENT") && options().next().is_none() && !has("IDENTITY") && is_leveldb(&names)
    {
        Some("a LevelDB database. Compact it with LevelDB's CompactRange")
    } else {
        None
    }
}

fn is_backup(folder: &Path) -> bool {
    let has_numbered = |part: &str| {
        let mut entries = fs::read_dir(folder.join(part)).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok())
    };
    has_numbered("meta") && has_numbered("private")
}

fn is_private_part_of_backup(folder: &Path) -> bool {
    folder.ends_with("private") && folder.parent().is_some_and(is_backup)
}

/// A RocksDB checkpoint that has lost its OPTIONS file has no IDENTITY either, but also no LOG.
fn is_leveldb(names: &[String]) -> bool {
    names.iter().any(|name| name.ends_with(".ldb") || name == "LOG")
}
