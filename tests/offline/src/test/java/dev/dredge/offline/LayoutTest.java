package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static dev.dredge.offline.Command.dredge;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.ChecksumType;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.ConfigOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.IndexType;
import org.rocksdb.Options;
import org.rocksdb.OptionsUtil;
import org.rocksdb.SstFileReader;
import org.rocksdb.TableProperties;

/** New files are laid out as the owner's own compaction lays them out. */
class LayoutTest {
    @TempDir Path temp;

    enum Style {
        NO_FILTER(o -> o.setTableFormatConfig(new BlockBasedTableConfig())),
        FINE_FILTER_IN_LARGE_BLOCKS(o -> o.setTableFormatConfig(bloom(16).setBlockSize(16 << 10))),
        COARSE_FILTER(
                o ->
                        o.setTableFormatConfig(bloom(6).setChecksumType(ChecksumType.kxxHash))
                                .setCompressionType(CompressionType.ZLIB_COMPRESSION)),
        OLD_FORMAT(
                o ->
                        o.setTableFormatConfig(bloom(14).setFormatVersion(3))
                                .setCompressionType(CompressionType.BZLIB2_COMPRESSION)),
        PARTITIONED(
                o ->
                        o.setTableFormatConfig(
                                        bloom(13)
                                                .setIndexType(IndexType.kTwoLevelIndexSearch)
                                                .setPartitionFilters(true))
                                .setBottommostCompressionType(CompressionType.ZSTD_COMPRESSION)),
        PREFIXES(
                o ->
                        o.setTableFormatConfig(bloom(10).setIndexType(IndexType.kHashSearch))
                                .useCappedPrefixExtractor(6)
                                .setCompressionPerLevel(
                                        List.of(
                                                CompressionType.NO_COMPRESSION,
                                                CompressionType.SNAPPY_COMPRESSION)));

        final transient Consumer<ColumnFamilyOptions> options;

        Style(Consumer<ColumnFamilyOptions> options) {
            this.options = options;
        }
    }

    @ParameterizedTest
    @EnumSource
    void keepsTheLayout(Style style) throws Exception {
        Owner owner = new Owner(temp.resolve("db")).with("default", style.options).filled();
        Path ours = Tree.copy(owner.folder, temp.resolve("ours"));
        owner.open().main().compactFully();
        owner.close();

        compact(ours, "--threads", "1");

        Measure expected = new Measure(owner.folder);
        Measure found = new Measure(ours);
        assertThat(found.kinds).isEqualTo(expected.kinds);
        assertThat(found.entries).isEqualTo(expected.entries);
        assertThat(found.filterBytes).isCloseTo(expected.filterBytes, withinPercentage(6));
        assertThat(found.blocks).isCloseTo(expected.blocks, withinPercentage(10));
        assertThat(found.files).isCloseTo(expected.files, withinPercentage(25));
        owner.checkRowsIn(ours);
    }

    @Test
    void keepsTheWayLevelsAreSized() throws Exception {
        for (boolean dynamic : List.of(false, true)) {
            Owner owner = new Owner(temp.resolve("db" + dynamic));
            owner.with("default", o -> o.setLevelCompactionDynamicLevelBytes(dynamic)).open();
            owner.main().put(0, 2000, 1).flush().delete(0, 2000, 2).flush();
            owner.close();

            compact(owner.folder);

            Command after = dredge("inspect", owner.folder, "--json");
            assertThat(after.number("column_families.0.levels.0.level")).isEqualTo(dynamic ? 6 : 1);
            owner.checkRowsIn(owner.folder);
        }
    }

    @Test
    void universalCompactionEndsInTheLastLevelAndItsOwnerGoesOn() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        Consumer<ColumnFamilyOptions> universal =
                o -> o.setCompactionStyle(CompactionStyle.UNIVERSAL);
        owner.with("default", universal).open().main().put(0, 7000, 1).flushTo(6);
        owner.main().put(0, 7000, 3).flushTo(4).delete(0, 7000, 2).flush().put(0, 7000, 9).flush();
        owner.close();

        Command run = compact(owner.folder, "--disk-budget", "250kb");

        assertThat(run.number("total.steps")).isGreaterThan(3);
        Command after = dredge("inspect", owner.folder, "--json");
        assertThat(after.number("column_families.0.levels.0.level")).isEqualTo(6);
        assertThat(after.number("column_families.0.survey.entries"))
                .isEqualTo(owner.main().rows.size());
        owner.with("default", universal.andThen(o -> o.setDisableAutoCompactions(false))).open();
        for (int round = 0; round < 8; round++) {
            owner.main().put(round, 7000, 5).delete(round, 7000, 7).flush();
        }
        owner.close();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void collectsDeadBlobs() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).withFamilyOptions("enable_blob_files=true");
        owner.open().main().put(0, 3000, 1).flush().put(0, 3000, 2).flush().delete(0, 2000, 1);
        owner.close();
        List<Path> before = Tree.files(owner.folder, ".*blob");

        Command run = compact(owner.folder);

        assertThat(before).hasSize(2);
        assertThat(Tree.files(owner.folder, ".*blob")).isNotEmpty().noneMatch(before::contains);
        assertThat(run.number("bytes_after")).isLessThan(run.number("bytes_before") / 3);
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void theHiddenColumnFamilyKeepsTheOwnersFormat() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).with(o -> o.setPersistStatsToDisk(true));
        owner.filled().open().main().put(0, 10, 1);
        owner.close();
        Path small = temp.resolve("small");

        dredge("defrag", owner.folder, "--output", small).exits(0);
        dredge("defrag", owner.folder, "--output", temp.resolve("part"), "--prefix=1").exits(0);
        Command run = compact(owner.folder);

        Command part = dredge("inspect", temp.resolve("part/db"), "--json");
        assertThat(part.number("column_families.1.survey.entries")).isPositive();
        assertThat(run.get("column_families.1.name").getAsString()).contains("stats_history");
        assertThat(run.number("column_families.1.report.steps")).isPositive();
        owner.checkRowsIn(owner.folder);
        owner.checkRowsIn(small.resolve("db"));
    }

    /** RocksDB 11.5 has turned level 0 from ZSTD's default, which is 3, into -1. */
    @Test
    void keepsZstdsLevelZero() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.with(
                "default",
                o ->
                        o.setCompressionType(CompressionType.ZSTD_COMPRESSION)
                                .setCompressionOptions(new CompressionOptions().setLevel(0)));
        Random random = new Random(1);
        for (int row = 0; row < 5000; row++) {
            owner.main()
                    .rows
                    .put(
                            Owner.key(row),
                            random.ints(20, 0, 99_999).boxed().collect(toList()).toString());
        }
        owner.open();
        for (Map.Entry<String, String> row : owner.main().rows.entrySet()) {
            owner.db.put(Owner.bytes(row.getKey()), Owner.bytes(row.getValue()));
        }
        owner.main().flush();
        owner.close();
        Path ours = Tree.copy(owner.folder, temp.resolve("ours"));
        owner.open().main().compactFully();
        owner.close();

        compact(ours);

        assertThat(Tree.sstBytes(ours)).isCloseTo(Tree.sstBytes(owner.folder), withinPercentage(8));
    }

    @Test
    void migrateFollowsTheFoldersOptions() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        owner.with("default", Style.PARTITIONED.options).open().close();

        Command run = compact(owner.folder, "--mode", "migrate");

        assertThat(run.number("total.before.stale_files")).isGreaterThan(10);
        assertThat(new Measure(owner.folder).kinds).allMatch(kind -> kind.contains("partitioned"));
        assertThat(compact(owner.folder, "--mode", "migrate").number("total.steps")).isZero();
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void setChangesOneLineThatTheOwnerCanLoad() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        Path file = Tree.last(owner.folder, "OPTIONS.*");
        List<String> lines = Files.readAllLines(file);
        long blocks = new Measure(owner.folder).blocks;

        compact(owner.folder, "--mode", "migrate", "--set", "compression=zstd");
        assertThat(new Measure(owner.folder).kinds).allMatch(kind -> kind.contains("ZSTD"));
        // No file records these, so MIGRATE must be told that all are stale.
        List<String> sets = List.of("--set=block_size=16kb", "--set=filter_policy=bloomfilter:20");
        compact(owner.folder, "--mode", "migrate", sets.get(0), sets.get(1));

        Measure after = new Measure(owner.folder);
        assertThat(after.blocks).isLessThan(blocks / 3);
        assertThat(after.filterBytes * 8 / after.entries).isBetween(20L, 22L);
        List<String> changed = new ArrayList<>(Files.readAllLines(file));
        changed.removeAll(lines);
        assertThat(changed)
                .map(String::trim)
                .containsOnly(
                        "compression=kZSTD",
                        "block_size=16384",
                        "filter_policy=bloomfilter:20:false");
        try (ConfigOptions strict = new ConfigOptions();
                DBOptions loaded = new DBOptions()) {
            OptionsUtil.loadLatestOptions(
                    strict, owner.folder.toString(), loaded, new ArrayList<>());
        }
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void filtersStopBeingPartitionedWithTheIndex() throws Exception {
        Owner owner =
                new Owner(temp.resolve("db")).with("default", Style.PARTITIONED.options).filled();

        compact(owner.folder, "--mode=migrate", "--set=index_type=kBinarySearch");

        assertThat(Tree.last(owner.folder, "OPTIONS.*"))
                .content()
                .contains("partition_filters=false");
        assertThat(new Measure(owner.folder).kinds).allMatch(kind -> kind.contains("whole"));
        owner.checkRowsIn(owner.folder);
    }

    @Test
    void setRefusesWhatTheOwnerCouldNotRead() throws Exception {
        Owner owner = new Owner(temp.resolve("db")).filled();
        Map<String, Boolean> isReadable =
                Map.of(
                        "checksum=kXXH3",
                        Owner.VERSION > 6,
                        "filter_policy=ribbonfilter:10",
                        Owner.VERSION > 6,
                        "format_version=6",
                        Owner.VERSION > 6,
                        "format_version=7",
                        Owner.VERSION > 8,
                        "format_version=8",
                        false,
                        "partition_filters=true",
                        false,
                        "compression=gzip",
                        false,
                        "comparator=rocksdb.ReverseBytewiseComparator",
                        false);
        for (Map.Entry<String, Boolean> change : isReadable.entrySet()) {
            Map<String, String> before = Tree.state(owner.folder);
            Command run =
                    dredge("compact", owner.folder, "--mode=migrate", "--set", change.getKey());
            if (change.getValue()) {
                run.exits(0);
                owner.checkRowsIn(owner.folder);
            } else {
                assertThat(run.exits(2).err).contains(change.getKey().split("=")[0]);
                assertThat(Tree.state(owner.folder)).isEqualTo(before);
            }
        }
    }

    /** Only RocksDB 6 writes them. Later versions take the same call to mean a full filter. */
    @Test
    void changesBlockBasedFiltersOnlyWhenToldTo() throws Exception {
        BlockBasedTableConfig table =
                new BlockBasedTableConfig().setFilterPolicy(new BloomFilter(10, true));
        Owner owner = new Owner(temp.resolve("db"));
        owner.with("default", options -> options.setTableFormatConfig(table)).filled();

        Command run = dredge("compact", owner.folder).exits(Owner.VERSION == 6 ? 2 : 0);
        compact(owner.folder, "--set", "filter_policy=bloomfilter:10");

        assertThat(run.err.contains("block-based Bloom filters")).isEqualTo(Owner.VERSION == 6);
        owner.checkRowsIn(owner.folder);
    }

    private static BlockBasedTableConfig bloom(int bits) {
        return new BlockBasedTableConfig().setFilterPolicy(new BloomFilter(bits, false));
    }

    /** Read by the owner's RocksDB and from the footers, so that Dredge is not the judge. */
    private static final class Measure {
        final Set<String> kinds = new TreeSet<>();
        long files;
        long entries;
        long blocks;
        long filterBytes;

        Measure(Path folder) throws Exception {
            for (Path file : Tree.files(folder, ".*sst")) {
                try (Options plain = new Options();
                        SstFileReader reader = new SstFileReader(plain)) {
                    reader.open(file.toString());
                    reader.verifyChecksum();
                    add(reader.getTableProperties(), Files.readAllBytes(file));
                }
            }
        }

        private void add(TableProperties own, byte[] bytes) {
            files++;
            entries += own.getNumEntries();
            blocks += own.getNumDataBlocks();
            filterBytes += own.getFilterSize();
            kinds.add(
                    String.format(
                            "checksum %d, format %d, %s, prefixes %s, %s",
                            bytes[bytes.length - 53],
                            bytes[bytes.length - 12],
                            own.getCompressionName().replace(";07;", "ZSTD"),
                            own.getPrefixExtractorName(),
                            own.getIndexPartitions() > 0 ? "partitioned" : "whole"));
        }
    }
}
