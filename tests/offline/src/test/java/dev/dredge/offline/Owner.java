package dev.dredge.offline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactionOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The program that owns a database, with a model of its rows. Levels change only when told to. */
final class Owner implements AutoCloseable {
    static final long FILE_BYTES = 32 << 10;

    static {
        RocksDB.loadLibrary();
    }

    static final int VERSION = RocksDB.rocksdbVersion().getMajor();

    final Path folder;
    RocksDB db;

    private final Map<String, Family> families = new LinkedHashMap<>();
    private final Random random = new Random(7);
    private Consumer<DBOptions> databaseOptions = options -> {};
    private Supplier<DBOptions> databaseBase = DBOptions::new;

    Owner(Path folder) {
        this.folder = folder;
        with("default", options -> {});
    }

    /** Adds a column family, or changes its options, for the next opening. */
    Owner with(String name, Consumer<ColumnFamilyOptions> changes) {
        families.computeIfAbsent(name, Family::new).changes = changes;
        return this;
    }

    Owner with(Consumer<DBOptions> changes) {
        databaseOptions = changes;
        return this;
    }

    /** For options that have no setter in the oldest RocksJava. */
    Owner withDatabaseOptions(String text) {
        databaseBase = () -> DBOptions.getDBOptionsFromProps(properties(text));
        return this;
    }

    Owner withFamilyOptions(String text) {
        main().base = () -> ColumnFamilyOptions.getColumnFamilyOptionsFromProps(properties(text));
        return this;
    }

    /** From {@code "name=value name=value"}. */
    private static Properties properties(String text) {
        Properties properties = new Properties();
        for (String option : text.split(" ")) {
            properties.put(option.split("=", 2)[0], option.split("=", 2)[1]);
        }
        return properties;
    }

    Owner open() throws Exception {
        Files.createDirectories(folder);
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        db = RocksDB.open(options(), folder.toString(), descriptors(), handles);
        families.values().forEach(family -> family.handle = handles.remove(0));
        return this;
    }

    /** A closed database with {@link Family#fill} in every column family. */
    Owner filled() throws Exception {
        open();
        for (Family family : families.values()) {
            family.fill();
        }
        close();
        return this;
    }

    DBOptions options() {
        DBOptions options =
                databaseBase.get().setCreateIfMissing(true).setCreateMissingColumnFamilies(true);
        // Or each opening takes 70 MB for its WAL.
        options.setAllowFAllocate(false);
        databaseOptions.accept(options);
        return options;
    }

    List<ColumnFamilyDescriptor> descriptors() {
        return families.values().stream().map(Family::descriptor).collect(Collectors.toList());
    }

    Family main() {
        return family("default");
    }

    Family family(String name) {
        return families.get(name);
    }

    Family add(String name) throws RocksDBException {
        Family family = with(name, options -> {}).family(name);
        family.handle = db.createColumnFamily(family.descriptor());
        return family;
    }

    void drop(String name) throws RocksDBException {
        try (ColumnFamilyHandle handle = families.remove(name).handle) {
            db.dropColumnFamily(handle);
        }
    }

    /** Returns a closed owner of the checkpoint, with the rows of this moment. */
    Owner checkpoint(Path target) throws Exception {
        Files.createDirectories(target.getParent());
        try (Checkpoint checkpoint = Checkpoint.create(db)) {
            checkpoint.createCheckpoint(target.toString());
        }
        return at(target);
    }

    /** A closed owner of another folder, which must hold the rows of this moment. */
    Owner at(Path target) {
        Owner frozen = new Owner(target).with(databaseOptions);
        families.forEach(
                (name, family) ->
                        frozen.with(name, family.changes).family(name).rows.putAll(family.rows));
        return frozen;
    }

    /** Opens a copy of {@code place}, so that the check leaves no trace in it. */
    void checkRowsIn(Path place) throws Exception {
        Path copy = Files.createTempDirectory(folder.getParent(), "check");
        try {
            checkRowsByOpening(Tree.copy(place.toRealPath(), copy.resolve("db")));
        } finally {
            Tree.delete(copy);
        }
    }

    void checkRowsByOpening(Path place) throws RocksDBException {
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        try (DBOptions strict =
                        options().setCreateIfMissing(false).setCreateMissingColumnFamilies(false);
                RocksDB opened = RocksDB.open(strict, place.toString(), descriptors(), handles)) {
            try {
                int index = 0;
                for (Family family : families.values()) {
                    family.check(opened, handles.get(index++));
                }
            } finally {
                handles.forEach(ColumnFamilyHandle::close);
            }
        }
    }

    /** Writes that were not flushed stay in the WAL. */
    @Override
    public void close() {
        families.values().forEach(family -> family.handle.close());
        db.close();
    }

    static String key(int row) {
        return Integer.toString(1_000_000 + row);
    }

    static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    /** For the default column family, and a value of up to 120 bytes. */
    static WriteBatch wideRow(byte[] key, byte[] value) {
        ByteBuffer batch = ByteBuffer.allocate(19 + key.length + value.length);
        batch.order(ByteOrder.LITTLE_ENDIAN).putLong(0).putInt(1);
        batch.put((byte) 0x16).put((byte) key.length).put(key).put((byte) (4 + value.length));
        // The version, one column, an empty name, and the value's length.
        batch.put(new byte[] {1, 1, 0, (byte) value.length}).put(value);
        return new WriteBatch(batch.array());
    }

    /** A column family. */
    final class Family {
        final NavigableMap<String, String> rows = new TreeMap<>();
        ColumnFamilyHandle handle;
        int valueBytes = 100;
        Supplier<ColumnFamilyOptions> base = ColumnFamilyOptions::new;

        private final String name;
        private Consumer<ColumnFamilyOptions> changes;

        private Family(String name) {
            this.name = name;
        }

        private ColumnFamilyDescriptor descriptor() {
            ColumnFamilyOptions options =
                    base.get()
                            .setDisableAutoCompactions(true)
                            .setLevelCompactionDynamicLevelBytes(false)
                            .setCompressionType(CompressionType.LZ4_COMPRESSION)
                            .setTargetFileSizeBase(FILE_BYTES)
                            .setTableFormatConfig(
                                    new BlockBasedTableConfig()
                                            .setFilterPolicy(new BloomFilter(10, false)));
            changes.accept(options);
            return new ColumnFamilyDescriptor(name.getBytes(UTF_8), options);
        }

        /** Half of each value compresses away. */
        Family put(int from, int to, int stride) throws RocksDBException {
            for (int row = from; row < to; row += stride) {
                byte[] half = new byte[valueBytes / 2];
                random.nextBytes(half);
                String value = new String(half, ISO_8859_1).repeat(2);
                db.put(handle, bytes(key(row)), bytes(value));
                rows.put(key(row), value);
            }
            return this;
        }

        Family delete(int from, int to, int stride) throws RocksDBException {
            for (int row = from; row < to; row += stride) {
                db.delete(handle, bytes(key(row)));
                rows.remove(key(row));
            }
            return this;
        }

        Family deleteRange(int from, int to) throws RocksDBException {
            db.deleteRange(handle, bytes(key(from)), bytes(key(to)));
            rows.subMap(key(from), key(to)).clear();
            return this;
        }

        /** Merges an operand, after which the row must be {@code result}. */
        Family merge(int row, String operand, String result) throws RocksDBException {
            db.merge(handle, bytes(key(row)), bytes(operand));
            rows.put(key(row), result);
            return this;
        }

        /** A wide-column row whose only column is the default one. RocksJava has no call for it. */
        Family putWide(int row, String value) throws RocksDBException {
            try (WriteBatch batch = wideRow(bytes(key(row)), bytes(value));
                    WriteOptions write = new WriteOptions()) {
                db.write(write, batch);
            }
            rows.put(key(row), value);
            return this;
        }

        Family flush() throws RocksDBException {
            try (FlushOptions flush = new FlushOptions()) {
                db.flush(flush.setWaitForFlush(true), handle);
            }
            return this;
        }

        /** Flushes, and compacts all of L0 into {@code level}. */
        Family flushTo(int level) throws RocksDBException {
            return flush().compact(0, level);
        }

        /** Writes every row again, into new files in one level. */
        Family compactFully() throws RocksDBException {
            return flush().compact(3, 3);
        }

        private Family compact(int downTo, int level) throws RocksDBException {
            List<String> names =
                    db.getLiveFilesMetaData().stream()
                            .filter(file -> name.equals(new String(file.columnFamilyName(), UTF_8)))
                            .filter(file -> file.level() <= downTo)
                            .map(LiveFileMetaData::fileName)
                            .collect(Collectors.toList());
            try (CompactionOptions step = new CompactionOptions()) {
                step.setCompression(CompressionType.DISABLE_COMPRESSION_OPTION);
                step.setOutputFileSizeLimit(FILE_BYTES);
                if (!names.isEmpty()) {
                    db.compactFiles(step, handle, names, level, 0, null);
                }
            }
            return this;
        }

        /** About 450 KB in L3, under updates in L2, deletions in L1 and both in L0. */
        Family fill() throws RocksDBException {
            put(0, 7000, 1).flushTo(3).put(0, 7000, 7).flushTo(2).delete(0, 7000, 3).flushTo(1);
            return put(0, 7000, 101).delete(0, 7000, 53).flush();
        }

        private void check(RocksDB opened, ColumnFamilyHandle own) throws RocksDBException {
            Map<String, String> found = new TreeMap<>();
            try (RocksIterator row = opened.newIterator(own)) {
                for (row.seekToFirst(); row.isValid(); row.next()) {
                    found.put(
                            new String(row.key(), ISO_8859_1), new String(row.value(), ISO_8859_1));
                }
                row.status();
            }
            assertThat(found.size()).as("the rows of %s", name).isEqualTo(rows.size());
            assertThat(found.equals(rows)).as("the rows of %s are the same", name).isTrue();
            // A lookup goes through the filters, which a scan does not.
            for (int row = 0; row < 7000; row += 11) {
                byte[] value = opened.get(own, bytes(key(row)));
                assertThat(value == null ? null : new String(value, ISO_8859_1))
                        .isEqualTo(rows.get(key(row)));
            }
        }
    }
}
