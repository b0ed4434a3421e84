package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.rocksdb.CompressionType.LZ4_COMPRESSION;
import static org.rocksdb.CompressionType.NO_COMPRESSION;
import static org.rocksdb.CompressionType.SNAPPY_COMPRESSION;
import static org.rocksdb.CompressionType.ZSTD_COMPRESSION;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.IndexType;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

class MigrateTest extends StoreTest {
    private static final String PLAIN = "binary, no filter, LZ4, format 5";

    @Test
    void eachPartOfTheLayoutGoesOnAndOff() throws Exception {
        open(layout(false, false, LZ4_COMPRESSION, 5));
        fill();
        migrateTo(layout(false, true, LZ4_COMPRESSION, 5), "binary, full filter, LZ4, format 5");
        migrateTo(
                layout(true, true, LZ4_COMPRESSION, 5),
                "partitioned, partitioned filter, LZ4, format 5");
        migrateTo(layout(true, false, LZ4_COMPRESSION, 5), "partitioned, no filter, LZ4, format 5");
        migrateTo(layout(false, false, LZ4_COMPRESSION, 5), PLAIN);
        migrateTo(layout(false, false, ZSTD_COMPRESSION, 5), "binary, no filter, ZSTD, format 5");
        migrateTo(layout(false, false, ZSTD_COMPRESSION, 2), "binary, no filter, ZSTD, format 2");
        migrateTo(
                layout(true, true, NO_COMPRESSION, 4),
                "partitioned, partitioned filter, NoCompression, format 4");
    }

    @Test
    void theNewestFormatVersionOfThisRocksDb() throws Exception {
        open(layout(false, false, LZ4_COMPRESSION, 4));
        fill();
        int major = RocksDB.rocksdbVersion().getMajor();
        int newest = major >= 11 ? 7 : major >= 8 ? 6 : 5;
        String suffix = ", format " + newest;
        migrateTo(
                layout(false, true, LZ4_COMPRESSION, newest), "binary, full filter, LZ4" + suffix);
        migrateTo(
                layout(false, true, ZSTD_COMPRESSION, newest),
                "binary, full filter, ZSTD" + suffix);
    }

    @Test
    void aMixtureLeavesMatchingFilesAlone() throws Exception {
        open(layout(false, false, LZ4_COMPRESSION, 5));
        write(0, 3000, 3);
        Set<String> matching = store.fileNames();
        store.reopen(layout(true, true, SNAPPY_COMPRESSION, 5));
        write(3000, 6000, 3);
        store.reopen(layout(false, true, LZ4_COMPRESSION, 3));
        write(0, 6000, 1);
        store.reopen(layout(false, false, LZ4_COMPRESSION, 5));
        int stale = store.files().size() - matching.size();

        assertThat(store.dredge().migrate().await().filesRewritten()).isEqualTo(stale);

        assertThat(store.fileNames()).containsAll(matching);
        assertThat(store.files()).extracting(MigrateTest::layoutOf).containsOnly(PLAIN);
        store.checkRows();
    }

    @Test
    void compressionFollowsTheLevel() throws Exception {
        open(layout(false, false, LZ4_COMPRESSION, 5));
        fill();
        List<CompressionType> perLevel =
                List.of(NO_COMPRESSION, SNAPPY_COMPRESSION, LZ4_COMPRESSION);
        store.reopen(
                layout(false, false, LZ4_COMPRESSION, 5)
                        .andThen(options -> options.setCompressionPerLevel(perLevel))
                        .andThen(
                                options -> options.setBottommostCompressionType(ZSTD_COMPRESSION)));
        store.dredge().migrate().await();
        List<String> names = List.of("NoCompression", "Snappy", "LZ4", "ZSTD");
        assertThat(store.files())
                .allMatch(file -> compression(file).equals(names.get(file.level())));
        assertThat(store.dredge().migrate().await().filesRewritten()).isZero();
    }

    @Test
    void dynamicLevelsCountCompressionFromTheBaseLevel() throws Exception {
        Consumer<Options> dynamic = options -> options.setLevelCompactionDynamicLevelBytes(true);
        open(dynamic);
        write(0, 3000, 6);
        List<CompressionType> perLevel =
                List.of(NO_COMPRESSION, SNAPPY_COMPRESSION, ZSTD_COMPRESSION);
        store.reopen(dynamic.andThen(options -> options.setCompressionPerLevel(perLevel)));
        store.dredge().migrate().await();
        assertThat(store.files()).extracting(MigrateTest::compression).containsOnly("Snappy");
    }

    @Test
    void filesThatRightlyHaveNoFilterAreNotStale() throws Exception {
        open(
                layout(false, true, LZ4_COMPRESSION, 5)
                        .andThen(options -> options.setOptimizeFiltersForHits(true)));
        write(0, 3000, 3);
        assertThat(store.dredge().migrate().await().filesRewritten()).isZero();

        store.reopen(layout(false, true, LZ4_COMPRESSION, 5));
        store.deleteRange(10, 20);
        store.flush();
        int atTheBottom = store.files().size() - 1;
        assertThat(store.dredge().migrate().await().filesRewritten()).isEqualTo(atTheBottom);
    }

    private void migrateTo(Consumer<Options> layout, String expected) throws Exception {
        store.reopen(layout);
        int files = store.files().size();
        Set<Integer> levels = store.levels();

        assertThat(inSmallSteps().threads(2).migrate().await().filesRewritten()).isEqualTo(files);

        assertThat(store.files()).extracting(MigrateTest::layoutOf).containsOnly(expected);
        assertThat(store.levels()).isEqualTo(levels);
        store.checkRows();
        assertThat(store.dredge().migrate().await().filesRewritten()).isZero();
    }

    private void fill() throws Exception {
        write(0, 6000, 3);
        write(1000, 3000, 2);
        write(2000, 4000, 1);
        write(0, 500, 0);
        write(200, 700, 0);
    }

    /** Values that compress, or format 7 would record no compression. */
    private void write(int from, int to, int level) throws Exception {
        for (int row = from; row < to; row++) {
            store.put(row, (row + " in L" + level + "; ").repeat(6).getBytes(ISO_8859_1));
        }
        store.flush();
        if (level > 0) {
            store.flushTo(level, 16 << 10);
        }
    }

    static Consumer<Options> layout(
            boolean partitioned, boolean bloom, CompressionType compression, int format) {
        return options -> {
            BlockBasedTableConfig table = new BlockBasedTableConfig().setFormatVersion(format);
            if (partitioned) {
                table.setIndexType(IndexType.kTwoLevelIndexSearch).setPartitionFilters(true);
            }
            if (bloom) {
                table.setFilterPolicy(new BloomFilter(10, false));
            }
            options.setCompressionType(compression).setTableFormatConfig(table);
        };
    }

    /** Found without Dredge's own reader. */
    private static String layoutOf(LiveFileMetaData file) {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(Path.of(file.path() + file.fileName()));
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
        String text = new String(bytes, ISO_8859_1);
        String filter = text.contains("fullfilter.") ? "full" : "no";
        return String.format(
                "%s, %s filter, %s, format %d",
                Store.properties(file).getIndexPartitions() > 0 ? "partitioned" : "binary",
                text.contains("partitionedfilter.") ? "partitioned" : filter,
                compression(file),
                ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 12));
    }

    private static String compression(LiveFileMetaData file) {
        return Store.properties(file)
                .getCompressionName()
                .replace("BuiltinV2;01;", "Snappy")
                .replace("BuiltinV2;04;", "LZ4")
                .replace("BuiltinV2;07;", "ZSTD");
    }
}
