//! The owner's newest OPTIONS file, and the options for our RocksDB that follow from it.

mod bloom;
mod change;
mod known;
pub(crate) mod translated;

use std::fmt;
use std::path::{Path, PathBuf};

use dredge_core::lsm::LsmSettings;
use dredge_core::{Error, Result, quoted};
use dredge_engine::options_file;
use dredge_format::manifest::Family;
use dredge_format::options;
use dredge_format::options::{Section, UNIVERSAL};

use crate::errors::EMBED;

pub use change::OptionChange;

const PARTITIONED_INDEX: &str = "kTwoLevelIndexSearch";

/// Major and minor. Formats do not change within them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32);

impl Version {
    /// The RocksDB that is linked in.
    pub const OURS: Self = Self(11, 8);
    /// Older versions note a WAL path even if it is the database's own.
    pub const NAMES_ONLY_OTHER_WAL_FOLDERS: Self = Self(6, 23);
    /// The oldest that the tests show to read what ours writes.
    const OLDEST: Self = Self(6, 20);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// What the user vouches for, where Dredge cannot know.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// The owner's merge operator is RocksDB's own one of that name.
    pub trusts_merge_operator: bool,
    /// Options and file properties that do not matter.
    pub ignored: Vec<String>,
    /// All its SST files belong in its own folder.
    pub is_checkpoint: bool,
}

impl Overrides {
    pub(crate) fn ignores(&self, name: &str) -> bool {
        let plain = |name: &str| name.trim().to_lowercase().replace('-', "_");
        self.ignored.iter().any(|ignored| plain(ignored) == plain(name))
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
    /// Compactions move every live value out of the old blob files, whatever the owner's do.
    pub collects_all_blobs: bool,
    /// `--set` names it, so no data block may stay as it is.
    pub changes_block_size: bool,
}

impl OptionsFile {
    pub fn read(folder: &Path) -> Result<Self> {
        let (path, text) = options_file::load(folder)?;
        let writer = Section::find(&text, "Version", None)?.text("rocksdb_version").to_owned();
        let mut numbers = writer.split('.').map(|number| number.parse().ok());
        match numbers.next().flatten().zip(numbers.next().flatten()).map(|(a, b)| Version(a, b)) {
            Some(version) if version <= Version::OURS => Ok(Self {
                path,
                text,
                version,
                writer,
                stale_below: 0,
                collects_all_blobs: false,
                changes_block_size: false,
            }),
            _ => Err(Error::unsupported(format!(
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
        Err(Error::unsupported(format!(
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

    /// Whether the owner archives old WALs, counts them, or may find prepared writes in them.
    pub fn keeps_old_wals(&self) -> Result<bool> {
        const KEEPING: [&str; 5] = [
            "WAL_ttl_seconds",
            "WAL_size_limit_MB",
            "track_and_verify_wals",
            "track_and_verify_wals_in_manifest",
            "allow_2pc",
        ];
        let own = self.database()?;
        Ok(KEEPING.iter().any(|name| own.is_set(name)))
    }

    /// As they are while Dredge has the database: no writer, and none of the owner's code.
    pub fn settings(&self, family: &Family) -> Result<LsmSettings> {
        let own = self.family(family)?;
        let settings = if own.text("compaction_style") == UNIVERSAL {
            // Its levels obey the same rules, but have no sizes: its own full compactions end in
            // the last one. Only its choice of compactions differs, and that is switched off.
            let as_levels = own.with_value("compaction_style", "kCompactionStyleLevel");
            let settings = options::parse(&as_levels, &family.name)?;
            LsmSettings { dynamic_levels: false, level_base_bytes: 0, ..settings }
        } else {
            options::parse(&self.text, &family.name)?
        };
        Ok(LsmSettings {
            auto_compactions: false,
            has_compaction_filter: false,
            // Ours, which keeps the operands, if not the owner's.
            has_merge_operator: true,
            stale_below: self.stale_below,
            collects_blobs: settings.collects_blobs || self.collects_all_blobs,
            collects_all_blobs: settings.collects_all_blobs || self.collects_all_blobs,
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
