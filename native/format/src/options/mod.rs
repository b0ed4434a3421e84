//! Reads the options that steps depend on from the text of an OPTIONS file.

mod sections;

use dredge_core::lsm::{Compression, Filter, Index, Layout, LsmSettings};
use dredge_core::{Error, Result, quoted};

pub use sections::{Section, column_families};

const MAX_LEVELS: usize = 256;
pub const UNIVERSAL: &str = "kCompactionStyleUniversal";
/// RocksDB keeps its statistics there, and gives its program no handle to it.
pub const HIDDEN_FAMILY: &[u8] = b"___rocksdb_stats_history___";

/// Refuses, by name, what steps cannot handle.
pub fn parse(text: &[u8], column_family: &[u8]) -> Result<LsmSettings> {
    let family = Section::find(text, "CFOptions", Some(column_family))?;
    let database = Section::find(text, "DBOptions", None)?;
    refuse_unsupported(&database, &family)?;
    let table = Section::find(text, "TableOptions/BlockBasedTable", Some(column_family))?;
    let levels = family.value("num_levels")?;
    let is_universal = family.text("compaction_style") == UNIVERSAL;
    let min_levels = if is_universal { 1 } else { 2 };
    if !(min_levels..=MAX_LEVELS).contains(&levels) {
        return Err(refusal("num_levels", &levels.to_string(), "2 to 256 levels"));
    }
    // RocksDB 6 writes a list as `a:{b}:{c}`.
    let per_level = family.text("compression_per_level").split(':').take(MAX_LEVELS);
    let per_level = per_level.map(|name| name.trim_matches(['{', '}'])).filter(|n| !n.is_empty());
    let known = |name| {
        if family.is_set("compression_manager") { Compression::Unknown } else { compression(name) }
    };
    // Older versions flush with `compression` under universal compaction, whatever the list says.
    let leaves_new_data_raw =
        !family.text("compaction_options_universal").contains("compression_size_percent=-");
    let flush_compression =
        if leaves_new_data_raw { Compression::None } else { known(family.text("compression")) };
    let collects_blobs = family.is_on("enable_blob_garbage_collection");
    Ok(LsmSettings {
        is_universal,
        levels,
        dynamic_levels: family.is_on("level_compaction_dynamic_level_bytes") && !is_universal,
        level_base_bytes: family.value("max_bytes_for_level_base")?,
        level_multiplier: family.value("max_bytes_for_level_multiplier")?,
        file_base_bytes: family.value("target_file_size_base")?,
        file_multiplier: family.value("target_file_size_multiplier")?,
        layout: layout(&table, known(family.text("compression")))?,
        compression_per_level: per_level.map(known).collect(),
        bottommost_compression: Some(family.text("bottommost_compression"))
            .filter(|name| !["", "kDisableCompressionOption"].contains(name))
            .map(known),
        flush_compression: is_universal.then_some(flush_compression),
        filters_nothing: !table.is_on("whole_key_filtering") && !family.is_set("prefix_extractor"),
        filters_only_prefixes: !table.is_on("whole_key_filtering"),
        skips_bottom_filters: family.is_on("optimize_filters_for_hits"),
        has_compaction_filter: family.is_set("compaction_filter")
            || family.is_set("compaction_filter_factory"),
        stale_below: 0,
        has_merge_operator: family.is_set("merge_operator"),
        collects_blobs,
        collects_all_blobs: collects_blobs
            && family.value::<f64>("blob_garbage_collection_age_cutoff")? >= 1.0,
        has_atomic_flush: database.is_on("atomic_flush"),
        has_stoppable_steps: false,
        auto_compactions: !family.is_on("disable_auto_compactions"),
        l0_compaction_trigger: trigger(&family, "level0_file_num_compaction_trigger")?,
        l0_slowdown_trigger: trigger(&family, "level0_slowdown_writes_trigger")?,
        slowdown_debt_bytes: family.value("soft_pending_compaction_bytes_limit")?,
    })
}

fn refuse_unsupported(database: &Section, family: &Section) -> Result<()> {
    match family.text("compaction_style") {
        "kCompactionStyleLevel" | UNIVERSAL => {}
        "kCompactionStyleFIFO" => {
            return Err(Error::unsupported(
                "This column family has compaction_style='kCompactionStyleFIFO'. FIFO drops whole \
                 files, the oldest first, so merging files would change which rows it drops. Leave \
                 it as it is, or switch to level or universal compaction.",
            ));
        }
        other => return Err(refusal("compaction_style", other, "level or universal compaction")),
    }
    let required = [
        ("comparator", "leveldb.BytewiseComparator", "the bytewise comparator"),
        ("table_factory", "BlockBasedTable", "block-based tables"),
    ];
    for (name, wanted, needed) in required {
        if family.text(name) != wanted {
            return Err(refusal(name, family.text(name), needed));
        }
    }
    // These keep compactions out of the last level, or keep tombstones in it.
    let forbidden = [
        (database, "allow_ingest_behind"),
        (family, "cf_allow_ingest_behind"),
        (family, "preclude_last_level_data_seconds"),
    ];
    match forbidden.iter().find(|(section, name)| section.is_set(name)) {
        Some((section, name)) => Err(refusal(name, section.text(name), "that option off")),
        None => Ok(()),
    }
}

fn layout(table: &Section, compression: Compression) -> Result<Layout> {
    let index = match table.text("index_type") {
        "kBinarySearch" => Index::Binary,
        "kHashSearch" => Index::Hash,
        "kTwoLevelIndexSearch" => Index::Partitioned,
        "kBinarySearchWithFirstKey" => Index::BinaryWithFirstKey,
        other => return Err(refusal("index_type", other, "an index type that it knows")),
    };
    let filter = if !table.is_set("filter_policy") {
        Filter::None
    } else if index == Index::Partitioned && table.is_on("partition_filters") {
        Filter::Partitioned
    } else {
        Filter::Full
    };
    Ok(Layout { index, filter, compression, format_version: table.value("format_version")? })
}

fn compression(name: &str) -> Compression {
    match name {
        "kNoCompression" => Compression::None,
        "kSnappyCompression" => Compression::Snappy,
        "kZlibCompression" => Compression::Zlib,
        "kBZip2Compression" => Compression::Bzip2,
        "kLZ4Compression" => Compression::Lz4,
        "kLZ4HCCompression" => Compression::Lz4hc,
        "kXpressCompression" => Compression::Xpress,
        "kZSTD" => Compression::Zstd,
        _ => Compression::Unknown,
    }
}

/// A negative trigger is one that never fires.
fn trigger(family: &Section, name: &str) -> Result<u64> {
    Ok(u64::try_from(family.value::<i64>(name)?).unwrap_or(u64::MAX))
}

fn refusal(option: &str, value: &str, needed: &str) -> Error {
    Error::unsupported(format!(
        "This column family has {option}={}, and Dredge needs {needed}. Use RocksDB's own \
         compactRange on it.",
        quoted(value)
    ))
}
