//! The owner's options, as far as the native engine follows them.

use dredge_core::lsm::{Compression, Index, Layout};
use dredge_core::{Error, Result, quoted};
use dredge_format::manifest::Family;
use dredge_format::options::Section;
use dredge_format::sst::{ChecksumType, Codec, DEFAULT_LEVEL, Prefix, TableOptions};

use super::codecs::Codecs;
use crate::options::OptionsFile;
use crate::options::translated::{NEW_ZSTD_LEVELS, TranslatedOptions, field, fields, id};

/// With any other value, these give files that only RocksDB writes.
const DATABASE_DEFAULTS: [(&str, &str); 1] = [("file_checksum_gen_factory", "nullptr")];
const FAMILY_DEFAULTS: [(&str, &str); 6] = [
    ("enable_blob_files", "false"),
    ("last_level_temperature", "kUnknown"),
    ("paranoid_file_checks", "false"),
    ("preserve_internal_time_seconds", "0"),
    ("sst_partitioner_factory", "nullptr"),
    ("target_file_size_is_upper_bound", "false"),
];
const TABLE_DEFAULTS: [(&str, &str); 5] = [
    ("block_align", "false"),
    ("data_block_index_type", "kDataBlockBinarySearch"),
    ("separate_key_value_in_data_block", "false"),
    ("super_block_alignment_size", "0"),
    ("use_delta_encoding", "true"),
];

/// The parts of `compression_opts` that are followed, or that matter only to zlib, to a dictionary
/// or to speed. Any other must be off.
const HARMLESS_PARTS: &str = "
    enabled level max_compressed_bytes_per_kb max_dict_buffer_bytes parallel_threads strategy
    use_zstd_dict_trainer window_bits zstd_max_train_bytes";

#[derive(Clone, Debug)]
pub(crate) struct NativeOptions {
    /// For the deepest level in use, and for the others. A step has the layout.
    deepest: TableOptions,
    upper: TableOptions,
    zstd_level_0: i32,
    /// In RocksDB's syntax.
    pub filter_policy: String,
    pub optimize_filters_for_memory: bool,
    pub optimize_filters_for_hits: bool,
    pub merge_operator: String,
    pub copies_blocks: bool,
}

impl NativeOptions {
    /// What the native engine cannot follow is `Unsupported`, with a clause as the message.
    pub fn of(file: &OptionsFile, family: &Family, translated: &TranslatedOptions) -> Result<Self> {
        let own = file.family(family)?;
        let table = file.table(family)?;
        check_defaults(&file.database()?, &DATABASE_DEFAULTS)?;
        check_defaults(&own, &FAMILY_DEFAULTS)?;
        check_defaults(&table, &TABLE_DEFAULTS)?;
        let settings = file.settings(family)?;
        if ![Index::Binary, Index::Partitioned].contains(&settings.layout.index) {
            return Err(has(&table, "index_type"));
        }
        let mut compressions = settings.compression_per_level.clone();
        if compressions.is_empty() {
            compressions.push(settings.layout.compression);
        }
        compressions.extend(settings.bottommost_compression);
        let is_foreign = |c: &&Compression| **c != Compression::None && !Codecs::new().reads(**c);
        if let Some(compression) = compressions.iter().find(is_foreign) {
            return Err(Error::unsupported(format!("it has the compression {compression:?}")));
        }

        let has_lz4 = compressions.contains(&Compression::Lz4);
        let bottom = "bottommost_compression_opts";
        let is_enabled = field(own.text(bottom), "enabled") == Some("true");
        let bottom = if is_enabled { bottom } else { "compression_opts" };
        Ok(Self {
            deepest: table_options(&own, &table, bottom, has_lz4)?,
            upper: table_options(&own, &table, "compression_opts", has_lz4)?,
            zstd_level_0: if file.version < NEW_ZSTD_LEVELS { 0 } else { -1 },
            filter_policy: translated.filter_policy.clone(),
            optimize_filters_for_memory: table.is_on("optimize_filters_for_memory"),
            optimize_filters_for_hits: settings.skips_bottom_filters,
            merge_operator: translated.operator.clone(),
            copies_blocks: !file.changes_block_size,
        })
    }

    pub fn table(&self, layout: Layout, is_deepest: bool) -> TableOptions {
        let options = if is_deepest { &self.deepest } else { &self.upper };
        let compression_level = match (layout.compression, options.compression_level) {
            (Compression::Zstd, 0) => self.zstd_level_0,
            (_, level) => level,
        };
        TableOptions { layout, compression_level, ..options.clone() }
    }
}

fn table_options(
    own: &Section,
    table: &Section,
    compression_opts: &str,
    has_lz4: bool,
) -> Result<TableOptions> {
    const BYTES_PER_KB: usize = 896;
    let parts = own.text(compression_opts);
    let is_harmless = |name| HARMLESS_PARTS.split_ascii_whitespace().any(|known| known == name);
    let is_obstacle = |(name, value): &_| !is_harmless(*name) && !["0", "false"].contains(value);
    let part = |name: &str, value| format!("it has {compression_opts}.{name}={}", quoted(value));
    if let Some((name, value)) = fields(parts).find(is_obstacle) {
        return Err(Error::unsupported(part(&name.escape_debug().to_string(), value)));
    }
    let level = field(parts, "level").and_then(|level| level.parse::<i32>().ok());
    let level = level.ok_or_else(|| has(own, compression_opts))?;
    // Newer versions take that to mean LZ4HC.
    if has_lz4 && level > 0 && level != DEFAULT_LEVEL {
        return Err(Error::unsupported(part("level", &level.to_string())));
    }
    let bytes_per_kb = field(parts, "max_compressed_bytes_per_kb").and_then(|n| n.parse().ok());

    let checksum = match table.text("checksum") {
        "kNoChecksum" => ChecksumType::None,
        "kCRC32c" => ChecksumType::Crc32c,
        "kxxHash" => ChecksumType::XxHash,
        "kxxHash64" => ChecksumType::XxHash64,
        "kXXH3" => ChecksumType::Xxh3,
        _ => return Err(has(table, "checksum")),
    };
    let prefix = own.is_set("prefix_extractor").then(|| {
        Prefix::named(id(own.text("prefix_extractor"))).ok_or_else(|| has(own, "prefix_extractor"))
    });
    let size = |name| {
        let size = table.text(name).parse::<u32>().map_err(|_| has(table, name));
        size.map(|size| size as usize)
    };
    Ok(TableOptions {
        layout: Layout::default(),
        checksum,
        compression_level: level,
        max_compressed_bytes_per_kb: bytes_per_kb.unwrap_or(BYTES_PER_KB).min(1023),
        block_size: size("block_size")?,
        block_size_deviation: size("block_size_deviation")?,
        block_restart_interval: size("block_restart_interval")?.max(1),
        index_block_restart_interval: size("index_block_restart_interval")?.max(1),
        shortens_separators: table.text("index_shortening") != "kNoShortening",
        enable_index_compression: table.is_on("enable_index_compression"),
        metadata_block_size: size("metadata_block_size")?,
        whole_key_filtering: table.is_on("whole_key_filtering"),
        prefix: prefix.transpose()?,
    })
}

/// An option that the owner's version lacks has its default.
fn check_defaults(section: &Section, defaults: &[(&str, &str)]) -> Result<()> {
    let changed = defaults.iter().find(|(name, value)| !["", value].contains(&section.text(name)));
    changed.map_or(Ok(()), |(name, _)| Err(has(section, name)))
}

fn has(section: &Section, name: &str) -> Error {
    Error::unsupported(format!("it has {name}={}", quoted(id(section.text(name)))))
}
