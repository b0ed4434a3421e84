//! `--set`: one option changed in the owner's OPTIONS file, to a value that its version reads.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use dredge_core::units::parse_size;
use dredge_core::{Error, Result, quoted};
use dredge_format::manifest::Family;
use itertools::Itertools;

use super::{OptionsFile, PARTITIONED_INDEX, Version};

const CODECS: &[&str] = &[
    "kNoCompression",
    "kSnappyCompression",
    "kZlibCompression",
    "kBZip2Compression",
    "kLZ4Compression",
    "kLZ4HCCompression",
    "kZSTD",
];
const INDEXES: &[&str] = &["kBinarySearch", "kTwoLevelIndexSearch", "kBinarySearchWithFirstKey"];
const CHECKSUMS: &[&str] = &["kCRC32c", "kxxHash", "kxxHash64", "kXXH3"];
const SWITCH: &[&str] = &["true", "false"];

enum Values {
    OneOf(&'static [&'static str]),
    CodecOrOff,
    Codecs,
    Size(RangeInclusive<u64>),
    Filter,
}

/// Each option, and whether a file records it, so that MIGRATE can tell the stale ones.
const SETTABLE: [(&str, Values, bool); 12] = [
    ("compression", Values::OneOf(CODECS), true),
    ("bottommost_compression", Values::CodecOrOff, true),
    ("compression_per_level", Values::Codecs, true),
    ("index_type", Values::OneOf(INDEXES), true),
    ("partition_filters", Values::OneOf(SWITCH), true),
    ("format_version", Values::OneOf(&["2", "3", "4", "5", "6", "7"]), true),
    ("filter_policy", Values::Filter, false),
    ("whole_key_filtering", Values::OneOf(SWITCH), false),
    ("checksum", Values::OneOf(CHECKSUMS), false),
    ("block_size", Values::Size(256..=1 << 30), false),
    ("metadata_block_size", Values::Size(256..=1 << 30), false),
    ("target_file_size_base", Values::Size(1 << 14..=1 << 40), false),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionChange {
    name: &'static str,
    value: String,
    pub(crate) shows_in_files: bool,
}

impl FromStr for OptionChange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        let name = name.trim();
        let value = value.trim();
        let Some((name, values, shows_in_files)) = SETTABLE.iter().find(|known| known.0 == name)
        else {
            let names = SETTABLE.iter().map(|(name, ..)| name).join(", ");
            return Err(Error::invalid(format!(
                "{} cannot be set. Give OPTION=VALUE, with one of {names}.",
                quoted(name)
            )));
        };
        let value = values.read(name, value).map_err(|wanted| {
            Error::invalid(format!("{name} must be {wanted}, but is {}.", quoted(value)))
        })?;
        Ok(Self { name, value, shows_in_files: *shows_in_files })
    }
}

impl Values {
    /// The value as RocksDB spells it, or else what is wanted.
    fn read(&self, name: &str, text: &str) -> std::result::Result<String, String> {
        // `zstd` is `kZSTD`, `lz4` is `kLZ4Compression`, and `none` is `kNoCompression`.
        let bare =
            |word: &str| word.to_ascii_lowercase().replace("compression", "").replace("none", "no");
        let among = |choices: &[&str], text: &str| {
            let is_meant =
                |choice: &&&str| [bare(text), format!("k{}", bare(text))].contains(&bare(choice));
            let found = choices.iter().find(is_meant).map(|choice| (*choice).to_owned());
            found.ok_or_else(|| format!("one of {}", choices.join(", ")))
        };
        match self {
            Self::OneOf(choices) => among(choices, text),
            Self::CodecOrOff => among(&[CODECS, &["kDisableCompressionOption"]].concat(), text),
            Self::Codecs if text.is_empty() => Ok(String::new()),
            Self::Codecs => {
                let codecs: Vec<_> =
                    text.split(':').map(|word| among(CODECS, word)).try_collect()?;
                Ok(codecs.join(":"))
            }
            Self::Size(range) => {
                let bytes = parse_size(name, text).ok().filter(|bytes| range.contains(bytes));
                let wanted = || format!("a size from {} to {} bytes", range.start(), range.end());
                bytes.map(|bytes| bytes.to_string()).ok_or_else(wanted)
            }
            Self::Filter => filter(text).ok_or_else(|| {
                "nullptr, bloomfilter:BITS or ribbonfilter:BITS, with 1 to 100 bits".into()
            }),
        }
    }
}

fn filter(text: &str) -> Option<String> {
    if text == "nullptr" {
        return Some(text.into());
    }
    let (kind, bits) = text.strip_suffix(":false").unwrap_or(text).split_once(':')?;
    let bits = bits.parse::<f64>().ok().filter(|bits| (1.0..=100.0).contains(bits))?;
    match kind {
        "bloomfilter" => Some(format!("bloomfilter:{bits}:false")),
        "ribbonfilter" => Some(format!("ribbonfilter:{bits}:0")),
        _ => None,
    }
}

impl OptionChange {
    /// Applies them in order. Filters are partitioned only beside a partitioned index: an owner
    /// that loads the other pair from its OPTIONS file crashes when it writes a file.
    pub(crate) fn apply_all(
        all: &[Self],
        options: &mut OptionsFile,
        family: &Family,
    ) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        all.iter().try_for_each(|change| change.apply(options, family))?;
        options.changes_block_size = all.iter().any(|change| change.name == "block_size");
        let table = options.table(family)?;
        let is_odd =
            table.is_on("partition_filters") && table.text("index_type") != PARTITIONED_INDEX;
        if is_odd && all.iter().any(|change| change.name == "partition_filters") {
            return Err(Error::invalid(format!(
                "partition_filters=true needs a partitioned index. Add --set \
                 index_type={PARTITIONED_INDEX}."
            )));
        }
        if is_odd {
            options.text = table.with_value("partition_filters", "false");
        }
        Ok(())
    }

    /// Changes the text in memory, and nothing in it but this value.
    fn apply(&self, options: &mut OptionsFile, family: &Family) -> Result<()> {
        let needed = match (self.name, self.value.as_str()) {
            ("format_version", "6") => Version(8, 6),
            ("format_version", "7") => Version(10, 4),
            ("checksum", "kXXH3") => Version(6, 27),
            ("filter_policy", value) if value.starts_with("ribbon") => Version(7, 1),
            _ => Version(0, 0),
        };
        if options.version < needed {
            return Err(Error::invalid(format!(
                "{self} needs RocksDB {needed}, and {} wrote this database and could not read it \
                 afterwards. Choose another value, or upgrade its owner first.",
                options.version
            )));
        }
        let own = options.family(family)?;
        let table = options.table(family)?;
        let has_list = own.is_set("compression_per_level");
        let is_own = self.name.contains("compression") || self.name == "target_file_size_base";
        if self.name == "compression" && has_list {
            return Err(Error::invalid(
                "compression has no effect beside compression_per_level. Set that list, or first \
                 empty it with --set compression_per_level=",
            ));
        }
        options.text = if is_own { own } else { table }.with_value(self.name, &self.value);
        Ok(())
    }
}

impl fmt::Display for OptionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}
