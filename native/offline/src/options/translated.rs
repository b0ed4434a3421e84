//! Carries the options that shape files over to our RocksDB, in its syntax for option strings.
//!
//! RocksDB's own loader would drop without a word what it does not know: a merge operator, a
//! prefix extractor, the Bloom filters of an old version. Here each is either known or named.

use std::path::Path;

use dredge_core::{Error, Result, quoted};
use dredge_format::manifest::Family;
use dredge_format::options::{Section, UNIVERSAL};

use super::{OptionsFile, Overrides, PARTITIONED_INDEX, Version, bloom, known};
use crate::errors::EMBED;

pub(super) const FAMILY_OPTIONS: [&str; 25] = [
    "comparator",
    "compaction_style",
    "num_levels",
    "level_compaction_dynamic_level_bytes",
    "max_bytes_for_level_base",
    "max_bytes_for_level_multiplier",
    "target_file_size_base",
    "target_file_size_multiplier",
    "target_file_size_is_upper_bound",
    "compression",
    "compression_opts",
    "bottommost_compression",
    "bottommost_compression_opts",
    "optimize_filters_for_hits",
    "paranoid_file_checks",
    "last_level_temperature",
    "preserve_internal_time_seconds",
    "enable_blob_files",
    "min_blob_size",
    "blob_file_size",
    "blob_file_starting_level",
    "blob_compression_type",
    "blob_compression_opts",
    "enable_blob_garbage_collection",
    "blob_garbage_collection_age_cutoff",
];

pub(super) const TABLE_OPTIONS: [&str; 22] = [
    "format_version",
    "checksum",
    "block_size",
    "block_size_deviation",
    "block_restart_interval",
    "block_align",
    "super_block_alignment_size",
    "super_block_alignment_space_overhead_ratio",
    "use_delta_encoding",
    "separate_key_value_in_data_block",
    "data_block_index_type",
    "data_block_hash_table_util_ratio",
    "index_type",
    "index_shortening",
    "index_block_restart_interval",
    "enable_index_compression",
    "uniform_cv_threshold",
    "metadata_block_size",
    "partition_filters",
    "decouple_partitioned_filters",
    "optimize_filters_for_memory",
    "whole_key_filtering",
];

/// What versions that lack these options do, where our default differs.
const OLDER_TABLE_DEFAULTS: &str =
    "decouple_partitioned_filters=false;optimize_filters_for_memory=false;";

/// RocksDB's own operators that take no parameter.
const PLAIN_OPERATORS: [&str; 5] =
    ["UInt64AddOperator", "MaxOperator", "BytesXOR", "PutOperator", "MergeSortOperator"];

/// From this version on, ZSTD's level 0 means -1. Before, it meant ZSTD's own default.
pub(crate) const NEW_ZSTD_LEVELS: Version = Version(11, 5);
const DEFAULT_LEVEL: &str = "32767";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TranslatedOptions {
    pub text: String,
    /// Why our RocksDB would not write this column family's files as its owner does.
    pub obstacle: Option<Error>,
    /// The name of the owner's merge operator.
    pub operator: String,
    /// Otherwise the operands stay as they are.
    pub merges: bool,
    pub compaction_filter: Option<String>,
    pub filter_policy: String,
}

impl TranslatedOptions {
    /// Fails if our RocksDB could not even open the column family.
    pub fn of(
        options: &OptionsFile,
        family: &Family,
        folder: &Path,
        overrides: &Overrides,
    ) -> Result<Self> {
        let own = options.family(family)?;
        check_openable(&own, family)?;
        let table = options.table(family)?;
        let mut translated = Self {
            text: assignments(&own, &FAMILY_OPTIONS),
            obstacle: known::check(&own, &FAMILY_OPTIONS, overrides)
                .and_then(|()| known::check(&table, &TABLE_OPTIONS, overrides))
                .err(),
            operator: id(own.text("merge_operator")).to_owned(),
            merges: false,
            compaction_filter: ["compaction_filter", "compaction_filter_factory"]
                .into_iter()
                .find(|name| own.is_set(name))
                .map(|name| id(own.text(name)).to_owned()),
            filter_policy: String::new(),
        };
        // RocksDB 6 writes a list as `a:{b}:{c}`.
        let per_level = own.text("compression_per_level").replace(['{', '}'], "");
        translated.text += &format!("compression_per_level={per_level};");
        if options.version < NEW_ZSTD_LEVELS && translated.text.contains("kZSTD") {
            for start in [';', '{'] {
                let [old, new] = ["0", DEFAULT_LEVEL].map(|level| format!("{start}level={level};"));
                translated.text = translated.text.replace(&old, &new);
            }
        }
        if options.collects_all_blobs {
            translated.text +=
                "enable_blob_garbage_collection=true;blob_garbage_collection_age_cutoff=1;";
        }
        // RocksDB's iterators read freed memory when this operator picks a value from a blob file.
        let is_unsafe = translated.operator == "MaxOperator"
            && (own.is_on("enable_blob_files") || family.blob_bytes() > 0);
        translated.translate_operator(&own, overrides.trusts_merge_operator && !is_unsafe);
        let prefixes = ["rocksdb.FixedPrefix.", "rocksdb.CappedPrefix.", "rocksdb.Noop"];
        translated.translate_code(&own, "prefix_extractor", &prefixes);
        translated.translate_code(
            &own,
            "sst_partitioner_factory",
            &["SstPartitionerFixedPrefixFactory"],
        );
        translated.knows(&own, "compression_manager", &[]);
        translated.knows(&table, "user_defined_index_factory", &[]);
        translated.knows(&table, "flush_block_policy_factory", &["FlushBlockBySizePolicyFactory"]);
        let share = field(own.text("compaction_options_universal"), "compression_size_percent");
        if own.text("compaction_style") == UNIVERSAL && share.is_some_and(|share| share != "-1") {
            translated.obstacle = Some(Error::unsupported(
                "Its compression_size_percent makes the age of rows decide what is compressed. Use \
                 RocksDB's own compactRange, in the program that owns the database.",
            ));
        }

        let filter = translated.filter(&table, &own, family, folder)?;
        let is_partitioned = table.text("index_type") == PARTITIONED_INDEX;
        let mut table = assignments(&table, &TABLE_OPTIONS);
        if !is_partitioned || translated.obstacle.is_some() {
            // It means nothing there, and in an option string it makes RocksDB crash.
            table += "partition_filters=false;";
        }
        if translated.obstacle.is_some() {
            // It is only opened, and a hash index would need the prefix extractor for that.
            table += "index_type=kBinarySearch;";
        }
        let table = format!("{OLDER_TABLE_DEFAULTS}{table}filter_policy={filter};");
        translated.text += &format!("block_based_table_factory={{{table}}};");
        translated.filter_policy = filter;
        Ok(translated)
    }

    /// A name proves nothing: the owner's own operator may have that of a built-in one.
    fn translate_operator(&mut self, own: &Section, is_trusted: bool) {
        let value = own.text("merge_operator");
        // RocksDB 6 leaves the delimiter out, and its syntax cannot hold every character.
        let is_intact = |delimiter: &str| {
            let is_plain = |c: char| c.is_ascii_graphic() && !"\\{}=".contains(c);
            !delimiter.is_empty() && delimiter.chars().all(is_plain)
        };
        let appends = ["StringAppendOperator", "StringAppendTESTOperator"].contains(&id(value))
            && value.matches(';').count() == 2
            && field(value, "delimiter").is_some_and(is_intact);
        self.merges = is_trusted && (appends || PLAIN_OPERATORS.contains(&value));
        let operator = if self.merges { value } else { "dredge.KeepOperands" };
        self.text += &format!("merge_operator={operator};");
    }

    fn translate_code(&mut self, section: &Section, name: &str, known: &[&str]) {
        if self.knows(section, name, known) {
            self.text += &assignments(section, &[name]);
        }
    }

    /// An option that names code: it must be unset, or start with a `known` name.
    fn knows(&mut self, section: &Section, name: &str, known: &[&str]) -> bool {
        let id = id(section.text(name));
        let is_known = !section.is_set(name) || known.iter().any(|start| id.starts_with(start));
        if !is_known {
            self.obstacle = Some(Error::unsupported(format!(
                "Its files are written with {name}={}, which is the owner's own code. {EMBED}",
                quoted(id)
            )));
        }
        is_known
    }

    fn filter(
        &mut self,
        table: &Section,
        own: &Section,
        family: &Family,
        folder: &Path,
    ) -> Result<String> {
        const SIZED: [&str; 4] =
            ["bloomfilter:", "ribbonfilter:", "rocksdb.BloomFilter:", "rocksdb.RibbonFilter:"];
        // RocksDB 6 leaves the size out, and so does the C API, which most bindings use.
        const UNSIZED: [&str; 3] = ["rocksdb.BuiltinBloomFilter", "bloomfilter", "ribbonfilter"];
        let value = table.text("filter_policy");
        if !UNSIZED.contains(&value) {
            let is_known = self.knows(table, "filter_policy", &SIZED) && !value.is_empty();
            return Ok(if is_known { value } else { "nullptr" }.to_owned());
        }
        let policy = bloom::policy(value, family, folder, own.is_set("prefix_extractor"))?;
        Ok(policy.unwrap_or_else(|| {
            self.obstacle = Some(Error::unsupported(format!(
                "Its files have block-based Bloom filters, which RocksDB has not written since \
                 7.0. Accept full filters, which its owner reads too, with --set \
                 filter_policy=bloomfilter:10. Or: {EMBED}"
            )));
            "nullptr".into()
        }))
    }
}

/// The options of the whole database.
pub(crate) fn of_database(options: &OptionsFile, overrides: &Overrides) -> Result<String> {
    let own = options.database()?;
    known::check(&own, &[], overrides)?;
    let checksums = own.text("file_checksum_gen_factory");
    if own.is_set("file_checksum_gen_factory") && id(checksums) != "FileChecksumGenCrc32cFactory" {
        let name = quoted(id(checksums));
        return Err(Error::unsupported(format!(
            "The owner checksums its files with {name}. {EMBED}"
        )));
    }
    if own.is_on("preserve_deletes") {
        return Err(Error::unsupported(format!(
            "This database has preserve_deletes=true, and only its owner knows which tombstones \
             may go. {EMBED}"
        )));
    }
    Ok(assignments(&own, &["allow_2pc", "file_checksum_gen_factory"]))
}

fn check_openable(own: &Section, family: &Family) -> Result<()> {
    const COMPARATORS: [&str; 2] =
        ["leveldb.BytewiseComparator", "rocksdb.ReverseBytewiseComparator"];
    let recorded = String::from_utf8_lossy(&family.comparator);
    let names = [recorded.as_ref(), own.text("comparator")];
    let unknown = names.into_iter().find(|name| !name.is_empty() && !COMPARATORS.contains(name));
    let problem = match (unknown, own.text("table_factory")) {
        (Some(name), _) if name.ends_with(".u64ts") => "Its keys carry user timestamps".into(),
        (Some(name), _) => format!("It is sorted by the comparator {}", quoted(name)),
        (None, "BlockBasedTable") => return Ok(()),
        (None, "") => {
            let message = "Its OPTIONS file is cut short. Let its owner open it, which writes one.";
            return Err(Error::unsupported(message));
        }
        (None, format) => format!("Its files are in the format {}", quoted(format)),
    };
    Err(Error::unsupported(format!(
        "{problem}, which Dredge does not support. Use RocksDB's own compactRange, in the program \
         that owns the database."
    )))
}

fn assignments(section: &Section, names: &[&str]) -> String {
    let present = names.iter().filter(|name| !section.text(name).is_empty());
    present.map(|name| format!("{name}={};", section.in_c_locale(name))).collect()
}

/// Code is named alone, or as `{id=Name;parameter=value;}`.
pub(crate) fn id(value: &str) -> &str {
    field(value, "id").unwrap_or(value)
}

pub(crate) fn field<'a>(value: &'a str, name: &str) -> Option<&'a str> {
    fields(value).find(|field| field.0 == name).map(|(_, value)| value)
}

/// The names and values in `{name=value;name=value;}`.
pub(crate) fn fields(value: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    inner.unwrap_or_default().split(';').filter_map(|field| field.split_once('='))
}
