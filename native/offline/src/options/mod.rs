//! The owner's newest OPTIONS file, and the options for our RocksDB that follow from it.

mod bloom;
pub(crate) mod carried;
mod change;

use std::fmt;
use std::path::{Path, PathBuf};

pub use change::Change;
use dredge_core::lsm::Settings;
use dredge_core::{Result, quoted};
use dredge_engine::options::{self, Section, UNIVERSAL};

use crate::errors::{EMBED, unsupported};
use crate::manifest::Family;

/// Major and minor. Formats do not change within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32);

impl Version {
    /// The RocksDB that is linked in.
    pub const OURS: Self = Self(11, 8);
    /// The oldest that the tests show to read what ours writes.
    const OLDEST: Self = Self(6, 20);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone)]
pub(crate) struct OptionsFile {
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub version: Version,
    /// The version in full.
    pub writer: String,
    /// Files numbered below this lack a change that no file records.
    pub stale_below: u64,
}

impl OptionsFile {
    pub fn read(folder: &Path) -> Result<Self> {
        let (path, text) = options::load(folder)?;
        let writer = Section::find(&text, "Version", None)?.text("rocksdb_version").to_owned();
        let mut numbers = writer.split('.').map(|number| number.parse().ok());
        match numbers.next().flatten().zip(numbers.next().flatten()).map(|(a, b)| Version(a, b)) {
            Some(version) if version <= Version::OURS => {
                Ok(Self { path, text, version, writer, stale_below: 0 })
            }
            _ => Err(unsupported(format!(
                "RocksDB {} wrote this database, and Dredge knows versions up to {}. Upgrade \
                 Dredge. Or: {EMBED}",
                quoted(&writer),
                Version::OURS
            ))),
        }
    }

    pub fn check_not_too_old(&self) -> Result<()> {
        if self.version >= Version::OLDEST {
            return Ok(());
        }
        Err(unsupported(format!(
            "RocksDB {} wrote this database, and only versions from {} on are known to read the \
             files that Dredge writes. Use that version's own compactRange.",
            self.version,
            Version::OLDEST
        )))
    }

    pub fn database(&self) -> Result<Section<'_>> {
        Section::find(&self.text, "DBOptions", None)
    }

    pub fn family(&self, family: &Family) -> Result<Section<'_>> {
        Section::find(&self.text, "CFOptions", Some(&family.name))
    }

    pub fn table(&self, family: &Family) -> Result<Section<'_>> {
        Section::find(&self.text, "TableOptions/BlockBasedTable", Some(&family.name))
    }

    pub fn wal_dir(&self) -> Result<Option<PathBuf>> {
        let text = self.database()?.text("wal_dir");
        Ok((!text.is_empty()).then(|| text.replace("\\:", ":").replace("\\#", "#").into()))
    }

    /// As they are while Dredge has the database: no writer, and none of the owner's code.
    pub fn settings(&self, family: &Family) -> Result<Settings> {
        let own = self.family(family)?;
        let settings = if own.text("compaction_style") == UNIVERSAL {
            // Its levels obey the same rules, but have no sizes: its own full compactions end in
            // the last one. Only its choice of compactions differs, and that is switched off.
            let as_levels = own.with_value("compaction_style", "kCompactionStyleLevel");
            let settings = options::parse(&as_levels, &family.name)?;
            Settings { dynamic_levels: false, level_base_bytes: 0, ..settings }
        } else {
            options::parse(&self.text, &family.name)?
        };
        Ok(Settings {
            auto_compactions: false,
            has_compaction_filter: false,
            // Whether the operator is good enough is decided where the refusal can name it.
            has_merge_operator: true,
            stale_below: self.stale_below,
            ..settings
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_which_rocksdb_is_linked_in() {
        let temp = tempfile::tempdir().unwrap();
        drop(rocksdb::DB::open_default(temp.path()).unwrap());
        assert_eq!(OptionsFile::read(temp.path()).unwrap().version, Version::OURS);
    }
}
