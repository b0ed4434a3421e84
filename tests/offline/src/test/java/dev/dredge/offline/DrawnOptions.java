package dev.dredge.offline;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.RocksDB;

/** Options drawn from the list that the RocksDB on the class path writes into its OPTIONS file. */
final class DrawnOptions {
    /** They say where files go or how a folder is opened, or they need another file system. */
    private static final String NOT_DRAWN =
            "create_.*|error_if_exists|wal_dir|db_host_id|use_direct_.*|target_file_size_.*"
                    + "|write_buffer_size|allow_fallocate|comparator|.*_factory|info_log_level";

    /** The most frequent reasons for which the native engine would not run. */
    private static final String NOT_NATIVE =
            "merge_operator|enable_blob_files|.*allow_ingest_behind|best_efforts_recovery"
                    + "|paranoid_file_checks|data_block_index_type|.*_align.*|separate_key_value.*";

    /** The values of RocksDB's enums. An option takes those of the list that has its default. */
    private static final List<List<String>> ENUMS =
            List.of(
                    List.of(
                            "kNoCompression",
                            "kSnappyCompression",
                            "kLZ4Compression",
                            "kZSTD",
                            "kDisableCompressionOption"),
                    List.of("kCRC32c", "kxxHash", "kxxHash64", "kXXH3", "kNoChecksum"),
                    List.of(
                            "kBinarySearch",
                            "kHashSearch",
                            "kTwoLevelIndexSearch",
                            "kBinarySearchWithFirstKey"),
                    List.of("kDataBlockBinarySearch", "kDataBlockBinaryAndHash"),
                    List.of("kShortenSeparators", "kNoShortening"),
                    List.of("kCompactionStyleLevel", "kCompactionStyleUniversal"),
                    List.of("kMinOverlappingRatio", "kOldestSmallestSeqFirst", "kRoundRobin"),
                    List.of("kUnknown", "kCold"),
                    List.of("kDisable", "kFlushOnly"),
                    List.of("kBinary", "kInterpolation"),
                    List.of(
                            "kPointInTimeRecovery",
                            "kTolerateCorruptedTailRecords",
                            "kAbsoluteConsistency",
                            "kSkipAnyCorruptedRecords"));

    /** By the first word of the section. */
    private static final Map<String, Map<String, String>> DEFAULTS = readDefaults();

    final Map<String, String> database = new TreeMap<>();
    final Map<String, String> family = new TreeMap<>();
    final Map<String, String> table = new TreeMap<>();
    final boolean hasWideColumns;
    private final Random random;

    DrawnOptions(Random random, boolean suitsNative) {
        this.random = random;
        hasWideColumns = random.nextInt(4) == 0 && Owner.VERSION >= 8;
        drawUsualOnes();
        drawAny("DBOptions", database);
        drawAny("CFOptions", family);
        drawAny("TableOptions", table);
        dropWhatRocksDbGetsWrong();
        if (suitsNative) {
            Stream.of(database, family, table)
                    .forEach(
                            options -> options.keySet().removeIf(name -> name.matches(NOT_NATIVE)));
        }
    }

    /** Null if RocksDB does not take them. */
    DBOptions forDatabase() {
        DBOptions options = DBOptions.getDBOptionsFromProps(properties(database));
        return options == null ? null : options.setCreateMissingColumnFamilies(true);
    }

    /** Null if RocksDB does not take them. */
    ColumnFamilyOptions forFamily() {
        Properties properties = properties(family);
        properties.put(
                "block_based_table_factory",
                table.entrySet().stream()
                        .map(Object::toString)
                        .collect(Collectors.joining(";", "{", "}")));
        return ColumnFamilyOptions.getColumnFamilyOptionsFromProps(properties);
    }

    @Override
    public String toString() {
        return database + " " + family + " " + table;
    }

    private void drawUsualOnes() {
        database.put("create_if_missing", "true");
        database.put("allow_fallocate", "false");
        family.put("target_file_size_base", "16384");
        family.put("write_buffer_size", "1048576");
        table.put("filter_policy", "bloomfilter:10:false");
        sometimes(2, family, "disable_auto_compactions", "true");
        sometimes(3, family, "merge_operator", pick(List.of("uint64add", "stringappend", "max")));
        sometimes(4, family, "prefix_extractor", "fixed:4");
        sometimes(6, family, "compaction_style", "kCompactionStyleUniversal");
        sometimes(8, family, "compression_per_level", "kNoCompression:kLZ4Compression:kZSTD");
        if (sometimes(5, family, "enable_blob_files", "true")) {
            family.put("min_blob_size", "40");
            sometimes(2, family, "enable_blob_garbage_collection", "true");
        }
        if (sometimes(3, table, "index_type", "kTwoLevelIndexSearch")) {
            sometimes(2, table, "partition_filters", "true");
        }
        if (sometimes(2, table, "block_size", "300")) {
            table.put("metadata_block_size", "256");
        }
        sometimes(4, table, "whole_key_filtering", "false");
        sometimes(12, database, "persist_stats_to_disk", "true");
        if (DEFAULTS.get("DBOptions").containsKey("wal_compression")) {
            sometimes(10, database, "wal_compression", "kZSTD");
        }
    }

    /** With these, it crashes or reads freed memory in a folder that nothing else has touched. */
    private void dropWhatRocksDbGetsWrong() {
        if (!"kTwoLevelIndexSearch".equals(table.get("index_type"))) {
            table.remove("partition_filters");
        }
        if (database.containsKey("allow_mmap_writes")) {
            database.remove("allow_fallocate");
        }
        if (family.containsKey("enable_blob_files")) {
            family.replace("merge_operator", "max", "uint64add");
        }
    }

    private boolean sometimes(int oneIn, Map<String, String> options, String name, String value) {
        boolean isDrawn = random.nextInt(oneIn) == 0;
        if (isDrawn) {
            options.put(name, value);
        }
        return isDrawn;
    }

    private void drawAny(String section, Map<String, String> options) {
        List<String> names = new ArrayList<>(DEFAULTS.get(section).keySet());
        for (int left = random.nextInt(6); left > 0; left--) {
            String name = pick(names);
            List<String> others = othersThan(DEFAULTS.get(section).get(name));
            if (!others.isEmpty() && !name.matches(NOT_DRAWN)) {
                options.put(name, pick(others));
            }
        }
    }

    private static List<String> othersThan(String value) {
        if (value.matches("true|false")) {
            return List.of(Boolean.toString(value.equals("false")));
        }
        if (value.matches("\\d{1,15}") && !value.equals("0")) {
            long number = Long.parseLong(value);
            return List.of(Long.toString(number - 1), Long.toString(number / 2), "" + 2 * number);
        }
        if (value.matches("0|-1")) {
            return List.of("1", "8", "1000");
        }
        if (value.matches("\\d+\\.\\d+")) {
            return List.of("0.2", "1.0");
        }
        return ENUMS.stream().filter(values -> values.contains(value)).findAny().orElse(List.of());
    }

    private String pick(List<String> values) {
        return values.get(random.nextInt(values.size()));
    }

    private static Properties properties(Map<String, String> options) {
        Properties properties = new Properties();
        properties.putAll(options);
        return properties;
    }

    private static Map<String, Map<String, String>> readDefaults() {
        Map<String, Map<String, String>> sections = new TreeMap<>();
        try {
            Path folder = Files.createTempDirectory("dredge-defaults");
            RocksDB.open(folder.toString()).close();
            Map<String, String> section = null;
            for (String line : Files.readAllLines(Tree.last(folder, "OPTIONS-\\d+"))) {
                if (line.startsWith("[")) {
                    section = new TreeMap<>();
                    sections.put(line.split("\\W")[1], section);
                } else if (line.contains("=") && section != null) {
                    section.put(line.strip().split("=", 2)[0], line.split("=", 2)[1]);
                }
            }
            Tree.delete(folder);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        return sections;
    }
}
