package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.SstFileReader;
import org.rocksdb.TableProperties;
import org.rocksdb.WriteOptions;

/** A small database, and a map of the rows that it must hold. Levels change only when told to. */
final class Store implements AutoCloseable {
    static final long FILE_BYTES = 64 << 10;

    static {
        RocksDB.loadLibrary();
    }

    final Path folder;
    final NavigableMap<String, byte[]> rows = new TreeMap<>();
    RocksDB db;

    private final WriteOptions noLog = new WriteOptions().setDisableWAL(true);
    private final SplittableRandom random = new SplittableRandom(7);
    private Options options;

    Store(Path folder, Consumer<Options> changes) throws RocksDBException {
        this.folder = folder;
        open(options(), changes);
    }

    Store(Path folder, Options options) throws RocksDBException {
        this.folder = folder;
        open(options, unchanged -> {});
    }

    /** The same on every version of RocksDB, whose defaults differ. */
    static Options options() {
        return configure(new Options());
    }

    static Options configure(Options options) {
        return options.setCreateIfMissing(true)
                .setDisableAutoCompactions(true)
                .setLevelCompactionDynamicLevelBytes(false)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTargetFileSizeBase(FILE_BYTES);
    }

    void reopen(Consumer<Options> changes) throws RocksDBException {
        flush();
        db.close();
        options.close();
        open(options(), changes);
    }

    private void open(Options base, Consumer<Options> changes) throws RocksDBException {
        options = base;
        changes.accept(options);
        db = RocksDB.open(options, folder.toString());
    }

    Dredge dredge() {
        return Dredge.on(db);
    }

    static String name(int row) {
        return Integer.toString(1_000_000_000 + row);
    }

    static byte[] key(int row) {
        return name(row).getBytes(UTF_8);
    }

    void put(int row, byte[] value) throws RocksDBException {
        db.put(noLog, key(row), value);
        rows.put(name(row), value);
    }

    /** A value of 100 bytes that does not compress. */
    void put(int row) throws RocksDBException {
        byte[] value = new byte[100];
        random.nextBytes(value);
        put(row, value);
    }

    void put(int from, int to, int stride) throws RocksDBException {
        for (int row = from; row < to; row += stride) {
            put(row);
        }
    }

    void delete(int from, int to, int stride) throws RocksDBException {
        for (int row = from; row < to; row += stride) {
            db.delete(noLog, key(row));
            rows.remove(name(row));
        }
    }

    void deleteRange(int from, int to) throws RocksDBException {
        db.deleteRange(noLog, key(from), key(to));
        rows.subMap(name(from), name(to)).clear();
    }

    /** For a database whose merge operator is {@code new StringAppendOperator('|')}. */
    void append(int row, String text) throws RocksDBException {
        db.merge(noLog, key(row), text.getBytes(UTF_8));
        byte[] tail = ("|" + text).getBytes(UTF_8);
        rows.merge(
                name(row),
                text.getBytes(UTF_8),
                (old, unused) -> {
                    byte[] joined = Arrays.copyOf(old, old.length + tail.length);
                    System.arraycopy(tail, 0, joined, old.length, tail.length);
                    return joined;
                });
    }

    void flush() throws RocksDBException {
        try (FlushOptions flush = new FlushOptions()) {
            db.flush(flush.setWaitForFlush(true));
        }
    }

    void flushTo(int level) throws RocksDBException {
        flushTo(level, FILE_BYTES);
    }

    /** Flushes, and compacts all of L0 into {@code level}. */
    void flushTo(int level, long fileBytes) throws RocksDBException {
        flush();
        List<String> names =
                files().stream()
                        .filter(file -> file.level() == 0)
                        .map(LiveFileMetaData::fileName)
                        .collect(Collectors.toList());
        try (CompactionOptions step = new CompactionOptions()) {
            step.setCompression(CompressionType.DISABLE_COMPRESSION_OPTION);
            db.compactFiles(step.setOutputFileSizeLimit(fileBytes), names, level, 0, null);
        }
    }

    /** About 2.2 MB in L3 under updates in L2, deletions in L1 and both in L0. */
    void fillLevels() throws RocksDBException {
        put(0, 20_000, 1);
        flushTo(3);
        put(0, 20_000, 7);
        flushTo(2);
        delete(0, 20_000, 3);
        flushTo(1);
        put(0, 20_000, 101);
        delete(0, 20_000, 53);
        flush();
    }

    List<LiveFileMetaData> files() {
        return db.getLiveFilesMetaData();
    }

    Set<String> fileNames() {
        return files().stream().map(LiveFileMetaData::fileName).collect(Collectors.toSet());
    }

    Set<Integer> levels() {
        return files().stream()
                .map(LiveFileMetaData::level)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    long bytes() {
        return files().stream().mapToLong(LiveFileMetaData::size).sum();
    }

    /** Read by RocksDB, so that Dredge's own reader is not the judge. */
    static TableProperties properties(LiveFileMetaData file) {
        try (Options plain = new Options();
                SstFileReader reader = new SstFileReader(plain)) {
            reader.open(file.path() + file.fileName());
            return reader.getTableProperties();
        } catch (RocksDBException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Every version, tombstone and merge operand in the SST files. */
    long entries() {
        return files().stream().mapToLong(file -> properties(file).getNumEntries()).sum();
    }

    void checkRows() throws RocksDBException {
        try (ReadOptions latest = new ReadOptions()) {
            checkRows(latest, rows);
        }
    }

    void checkRows(ReadOptions read, Map<String, byte[]> expected) throws RocksDBException {
        try (RocksIterator found = db.newIterator(read)) {
            found.seekToFirst();
            for (Map.Entry<String, byte[]> row : expected.entrySet()) {
                if (!found.isValid()
                        || !new String(found.key(), UTF_8).equals(row.getKey())
                        || !Arrays.equals(found.value(), row.getValue())) {
                    found.status();
                    throw new AssertionError("The rows differ at or before " + row.getKey());
                }
                found.next();
            }
            if (found.isValid()) {
                throw new AssertionError("A dead row is back: " + new String(found.key(), UTF_8));
            }
        }
    }

    /** The rows are right, and the files hold them and nothing else. */
    void checkReclaimed() throws RocksDBException {
        checkRows();
        if (entries() != rows.size()) {
            throw new AssertionError(entries() + " entries remain for " + rows.size() + " rows");
        }
    }

    /** Waits until RocksDB's own compactions have nothing left to do. */
    static void settle(RocksDB db) throws RocksDBException, InterruptedException {
        do {
            Thread.sleep(20);
        } while (db.getLongProperty("rocksdb.compaction-pending") > 0
                || db.getLongProperty("rocksdb.num-running-compactions") > 0);
    }

    @Override
    public void close() {
        db.close();
        options.close();
        noLog.close();
    }
}
