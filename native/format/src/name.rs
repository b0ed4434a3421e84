//! The names of RocksDB's numbered files.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileName {
    Table(u64),
    Blob(u64),
    Wal(u64),
    Manifest(u64),
    Temporary(u64),
}

impl FileName {
    /// Only a name that RocksDB would have written: `7.sst` is someone else's file.
    pub fn parse(text: &str) -> Option<Self> {
        let number = text.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
        let kinds = [Self::Table, Self::Blob, Self::Wal, Self::Manifest, Self::Temporary];
        kinds.into_iter().map(|kind| kind(number)).find(|name| name.to_string() == text)
    }

    /// The MANIFEST that the text of a CURRENT file names.
    pub fn in_current(bytes: &[u8]) -> Option<Self> {
        let name = Self::parse(str::from_utf8(bytes).ok()?.strip_suffix('\n')?)?;
        matches!(name, Self::Manifest(_)).then_some(name)
    }

    /// By the last part of the path.
    pub fn of(path: &Path) -> Option<Self> {
        Self::parse(path.file_name()?.to_str()?)
    }

    pub fn number(self) -> u64 {
        let (Self::Table(number)
        | Self::Blob(number)
        | Self::Wal(number)
        | Self::Manifest(number)
        | Self::Temporary(number)) = self;
        number
    }

    pub fn within(self, folder: &Path) -> PathBuf {
        folder.join(self.to_string())
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(number) => write!(f, "{number:06}.sst"),
            Self::Blob(number) => write!(f, "{number:06}.blob"),
            Self::Wal(number) => write!(f, "{number:06}.log"),
            Self::Manifest(number) => write!(f, "MANIFEST-{number:06}"),
            Self::Temporary(number) => write!(f, "{number:06}.dbtmp"),
        }
    }
}
