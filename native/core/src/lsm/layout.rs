//! The parts of a file's format that it records, and that MIGRATE can therefore compare.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub index: Index,
    pub filter: Filter,
    pub compression: Compression,
    pub format_version: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Index {
    #[default]
    Binary,
    Hash,
    Partitioned,
    BinaryWithFirstKey,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    #[default]
    None,
    Full,
    Partitioned,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compression {
    #[default]
    None,
    Snappy,
    Zlib,
    Bzip2,
    Lz4,
    Lz4hc,
    Xpress,
    Zstd,
    /// Chosen by custom code, or not recorded. It matches nothing.
    Unknown,
}

impl Layout {
    pub(super) fn is_structured_as(self, wanted: Self, filter_optional: bool) -> bool {
        self.index == wanted.index
            && self.format_version == wanted.format_version
            && (self.filter == wanted.filter || self.filter == Filter::None && filter_optional)
    }

    pub(super) fn is_compressed_as(self, wanted: Self) -> bool {
        self.compression == wanted.compression && self.compression != Compression::Unknown
    }

    /// Some versions record only what the blocks ended up with, and rows may not have shrunk.
    pub(super) fn may_be_compressed_as(self, wanted: Self) -> bool {
        [self.compression, wanted.compression].contains(&Compression::Unknown)
            || self.compression == Compression::None && self.format_version >= 7
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, filter, compression, format_version } = self;
        write!(f, "index {index:?}, filter {filter:?}, compression {compression:?}")?;
        write!(f, ", format version {format_version}")
    }
}
