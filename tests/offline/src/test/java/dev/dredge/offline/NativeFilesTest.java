package dev.dredge.offline;

import static dev.dredge.offline.Command.compact;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Options;
import org.rocksdb.SstFileReader;
import org.rocksdb.Statistics;
import org.rocksdb.TableProperties;
import org.rocksdb.TickerType;

/** The native engine's files, as the owner and sst_dump see them, beside those of RocksDB's. */
class NativeFilesTest {
    @TempDir Path temp;

    @ParameterizedTest
    @CsvSource({
        "2, kCRC32c,   snappy, kBinarySearch,        false, true,  0",
        "3, kxxHash,   no,     kTwoLevelIndexSearch, false, true,  5",
        "4, kxxHash64, zstd,   kTwoLevelIndexSearch, true,  false, 6",
        "5, kCRC32c,   lz4,    kTwoLevelIndexSearch, true,  true,  0",
        "6, kXXH3,     zstd,   kBinarySearch,        false, false, 6",
        "7, kXXH3,     lz4,    kTwoLevelIndexSearch, true,  true,  5",
        "7, kCRC32c,   no,     kBinarySearch,        false, true,  0",
    })
    void areLikeThoseThatRocksDbWrites(
            int format,
            String checksum,
            String codec,
            String index,
            boolean partitions,
            boolean wholeKeys,
            int prefix)
            throws Exception {
        Owner owner = new Owner(temp.resolve("native"));
        owner.with("default", o -> o.setTargetFileSizeBase(64 << 20));
        if (prefix > 0) {
            owner.withFamilyOptions("prefix_extractor=fixed:" + prefix);
        }
        owner.filled();
        int newest = Map.of(6, 5, 8, 6).getOrDefault(Owner.VERSION, 7);
        List<String> flags = new ArrayList<>();
        for (String change :
                List.of(
                        "format_version=" + Math.min(format, newest),
                        "checksum="
                                + (Owner.VERSION == 6
                                        ? checksum.replace("XXH3", "CRC32c")
                                        : checksum),
                        "compression=" + codec,
                        "index_type=" + index,
                        "partition_filters=" + partitions,
                        "whole_key_filtering=" + wholeKeys,
                        "metadata_block_size=512")) {
            flags.addAll(List.of("--set", change));
        }
        Path twin = Tree.copy(owner.folder, temp.resolve("rocksdb"));

        compact(owner.folder, flags, "--engine", "native");
        compact(twin, flags, "--engine", "rocksdb");

        Path file = Tree.last(owner.folder, ".*sst");
        Path theirs = Tree.last(twin, ".*sst");
        assertThat(Files.size(file)).isCloseTo(Files.size(theirs), withinPercentage(3));
        assertThat(properties(file)).isEqualTo(properties(theirs));
        assertThat(sstDump(file, "--command=verify")).contains("The file is ok");
        assertThat(entries(file)).hasSize(owner.main().rows.size()).isEqualTo(entries(theirs));
        owner.checkRowsIn(owner.folder);
        checkLookups(owner, wholeKeys);
    }

    /** Every row is found, and a filter of whole keys keeps out nearly all the others. */
    private static void checkLookups(Owner owner, boolean wholeKeys) throws Exception {
        try (Statistics statistics = new Statistics();
                Owner open = owner.with(o -> o.setStatistics(statistics)).open()) {
            open.db.verifyChecksum();
            for (int row = 0; row < 7000; row++) {
                byte[] value = open.db.get(Owner.bytes(Owner.key(row)));
                assertThat(value == null ? null : new String(value, ISO_8859_1))
                        .isEqualTo(open.main().rows.get(Owner.key(row)));
            }
            long absent = 7000 - open.main().rows.size();
            assertThat(statistics.getTickerCount(TickerType.BLOOM_FILTER_USEFUL))
                    .isGreaterThanOrEqualTo(wholeKeys ? absent * 95 / 100 : 0);
        }
    }

    private static Map<String, Object> properties(Path file) throws Exception {
        Map<String, Object> found = new TreeMap<>();
        try (Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(file.toString());
            reader.verifyChecksum();
            TableProperties own = reader.getTableProperties();
            found.put("entries", List.of(own.getNumEntries(), own.getNumDeletions()));
            found.put("raw", List.of(own.getRawKeySize(), own.getRawValueSize()));
            found.put("format", own.getFormatVersion());
            found.put(
                    "index",
                    List.of(own.getIndexKeyIsUserKey(), own.getIndexValueIsDeltaEncoded()));
            found.put(
                    "family",
                    own.getColumnFamilyId() + new String(own.getColumnFamilyName(), ISO_8859_1));
            found.put("filter", own.getFilterPolicyName());
            found.put("comparator", own.getComparatorName());
            found.put("prefix", own.getPrefixExtractorName());
            found.put("compression", own.getCompressionName());
            found.put("age", List.of(own.getCreationTime(), own.getOldestKeyTime()));
            for (String name : List.of("index.type", "prefix.filtering", "whole.key.filtering")) {
                found.put(
                        name,
                        own.getUserCollectedProperties().get("rocksdb.block.based.table." + name));
            }
        }
        return found;
    }

    private static List<String> entries(Path file) throws Exception {
        String all = sstDump(file, "--command=scan", "--output_hex", "--verify_checksum");
        return all.lines().filter(line -> line.contains(" => ")).collect(Collectors.toList());
    }

    private static String sstDump(Path file, String... flags) throws Exception {
        List<String> words =
                new ArrayList<>(List.of(System.getenv("DREDGE_SST_DUMP"), "--file=" + file));
        words.addAll(List.of(flags));
        Process process = new ProcessBuilder(words).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    /** Dredge would end blocks in other places, so a long stretch of equal bytes is a copy. */
    @Test
    void blocksInWhichNothingChangesAreCopied() throws Exception {
        Owner owner = new Owner(temp.resolve("db"));
        owner.with("default", o -> o.setTableFormatConfig(table().setBlockSize(3600))).open();
        owner.main().put(0, 7000, 1).flushTo(3);
        owner.close();
        List<String> stretches = new ArrayList<>();
        for (Path file : Tree.files(owner.folder, ".*sst")) {
            if (Files.size(file) > 30_000) {
                stretches.add(Files.readString(file, ISO_8859_1).substring(10_000, 13_000));
            }
        }
        owner.with("default", o -> o.setTableFormatConfig(table())).open();
        owner.main().delete(0, 7000, 6999).flush();
        owner.close();

        assertThat(compact(owner.folder).number("total.files_rewritten")).isGreaterThan(10);
        assertThat(found(stretches, owner.folder)).isGreaterThanOrEqualTo(stretches.size() - 3);
        String partitioned = "--set=index_type=kTwoLevelIndexSearch";
        Command migrate = compact(owner.folder, "--mode=migrate", partitioned);
        assertThat(migrate.number("total.files_rewritten")).isGreaterThan(10);
        assertThat(found(stretches, owner.folder)).isGreaterThanOrEqualTo(stretches.size() - 3);
        compact(owner.folder, "--mode=migrate", "--set=compression=zstd");
        assertThat(found(stretches, owner.folder)).isZero();
        owner.checkRowsIn(owner.folder);
    }

    private static BlockBasedTableConfig table() {
        return new BlockBasedTableConfig()
                .setFormatVersion(5)
                .setFilterPolicy(new BloomFilter(10, false));
    }

    private static long found(List<String> stretches, Path folder) throws Exception {
        StringBuilder all = new StringBuilder();
        for (Path file : Tree.files(folder, ".*sst")) {
            all.append(Files.readString(file, ISO_8859_1));
        }
        return stretches.stream().filter(stretch -> all.indexOf(stretch) >= 0).count();
    }
}
