package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.rocksdb.CompressionType.LZ4_COMPRESSION;
import static org.rocksdb.CompressionType.ZSTD_COMPRESSION;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The benchmark's databases. Each is built once, and copied for every measurement. */
enum Dataset {
    /** With a file in L0, as a busy bucket has. So have the next three. */
    STANDARD(7_000_000),
    RANDOM_ORDER(7_000_000),
    /** More than the default disk budget lets one step take. */
    TWICE(14_000_000),
    TEN_TIMES(70_000_000),
    /** One file in ten is in Snappy, where the options say LZ4. */
    TENTH_STALE(7_000_000),
    /** The standard database, cut into more than 100,000 files. */
    MANY_FILES(7_000_000);

    private static final int KEY_BYTES = 16;
    private static final int VALUE_BYTES = 184;
    private static final int CHANGES_PER_FLUSH = 40_000;

    private final long rows;

    Dataset(long rows) {
        this.rows = rows;
    }

    /** Fluss's defaults. Its sizes are RocksDB's: files of 64 MB, and 256 MB in L1. */
    Options options() {
        List<CompressionType> codecs = new ArrayList<>(Collections.nCopies(5, LZ4_COMPRESSION));
        codecs.addAll(Collections.nCopies(2, ZSTD_COMPRESSION));
        return new Options()
                .setCreateIfMissing(true)
                .setMaxBackgroundJobs(2)
                .setMaxOpenFiles(this == MANY_FILES ? 1000 : -1)
                .setLevelCompactionDynamicLevelBytes(false)
                .setCompressionPerLevel(codecs)
                .setTableFormatConfig(
                        new BlockBasedTableConfig().setFilterPolicy(new BloomFilter(10, false)));
    }

    Path folderIn(Path cache) throws Exception {
        Path folder = cache.resolve(name());
        if (Files.exists(folder)) {
            return folder;
        }
        System.err.println("Building the dataset " + this + " in " + folder);
        Path unfinished = cache.resolve(name() + ".unfinished");
        boolean derived = this == TENTH_STALE || this == MANY_FILES;
        if (derived) {
            Folders.copy(STANDARD.folderIn(cache), unfinished);
        } else {
            Folders.delete(unfinished);
            Files.createDirectories(unfinished);
        }
        try (Options options = options();
                RocksDB db = RocksDB.open(options, unfinished.toString())) {
            if (this == TENTH_STALE) {
                makeTenthStale(db);
            } else if (this == MANY_FILES) {
                shatter(db);
            } else {
                write(db, 0, rows + rows / 5);
                fillL0(db);
            }
            Store.settle(db);
        }
        return Files.move(unfinished, folder);
    }

    /** A file in L0 changes the work of a compaction, so it is not left to chance. */
    private void fillL0(RocksDB db) throws Exception {
        Store.settle(db);
        long next = rows + rows / 5;
        while (db.getProperty("rocksdb.num-files-at-level0").equals("0")) {
            write(db, next, next + CHANGES_PER_FLUSH);
            next += CHANGES_PER_FLUSH;
            Store.settle(db);
        }
    }

    /** The first {@code rows} writes load the rows, and all later ones change them at random. */
    private void write(RocksDB db, long from, long to) throws RocksDBException {
        SplittableRandom random = new SplittableRandom(from + 1);
        try (WriteOptions noLog = new WriteOptions().setDisableWAL(true);
                WriteBatch batch = new WriteBatch();
                FlushOptions flush = new FlushOptions()) {
            for (long i = from; i < to; i++) {
                byte[] key = key(i < rows ? i : random.nextLong(rows));
                if (i < rows || random.nextBoolean()) {
                    batch.put(key, value(random));
                } else {
                    batch.delete(key);
                }
                if (i % 1000 == 999) {
                    db.write(noLog, batch);
                    batch.clear();
                }
            }
            db.flush(flush.setWaitForFlush(true));
        }
    }

    private byte[] key(long row) {
        // Multiplying by a prime permutes the rows.
        String digits = Long.toString(this == RANDOM_ORDER ? row * 2_654_435_761L % rows : row);
        return ("0".repeat(KEY_BYTES - digits.length()) + digits).getBytes(US_ASCII);
    }

    /** Half of it compresses away. */
    private static byte[] value(SplittableRandom random) {
        byte[] half = new byte[VALUE_BYTES / 2];
        random.nextBytes(half);
        byte[] value = new byte[VALUE_BYTES];
        System.arraycopy(half, 0, value, 0, half.length);
        System.arraycopy(half, 0, value, half.length, half.length);
        return value;
    }

    private static void makeTenthStale(RocksDB db) throws RocksDBException {
        List<LiveFileMetaData> files = db.getLiveFilesMetaData();
        try (CompactionOptions snappy = new CompactionOptions()) {
            snappy.setCompression(CompressionType.SNAPPY_COMPRESSION);
            for (int i = files.size() - 1; i >= 0; i -= 10) {
                LiveFileMetaData file = files.get(i);
                db.compactFiles(snappy, List.of(file.fileName()), file.level(), 0, null);
            }
        }
    }

    private static void shatter(RocksDB db) throws RocksDBException {
        List<LiveFileMetaData> files = db.getLiveFilesMetaData();
        List<String> names =
                files.stream().map(LiveFileMetaData::fileName).collect(Collectors.toList());
        try (CompactionOptions tiny = new CompactionOptions()) {
            tiny.setCompression(LZ4_COMPRESSION).setOutputFileSizeLimit(6000);
            db.compactFiles(tiny, names, files.get(files.size() - 1).level(), 0, null);
        }
    }
}
