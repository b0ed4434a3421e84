package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.rocksdb.BuiltinComparator;
import org.rocksdb.Checkpoint;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksIterator;

/** Damage, the disk budget, the rate, and the writers. */
class SafetyTest extends StoreTest {
    @Test
    void damagedBlockIsNamedAndTheDatabaseStaysWritable() throws Exception {
        open();
        store.fillLevels();
        LiveFileMetaData victim = store.files().get(store.files().size() - 5);
        flipByte(Path.of(victim.path() + victim.fileName()), victim.size() / 2);

        DredgeException failure = failure(inSmallSteps().threads(2).reclaim(), "DAMAGED_FILE");

        assertThat(failure).hasMessageContaining(victim.fileName());
        assertThat(failure.isRetryable()).isFalse();
        checkWritable();
    }

    @Test
    void damagedFooterAndMissingFileAreNamed() throws Exception {
        open();
        store.fillLevels();
        LiveFileMetaData victim = store.files().get(3);
        Path path = Path.of(victim.path() + victim.fileName());
        flipByte(path, victim.size() - 1);
        assertThat(failure(store.dredge().migrate(), "DAMAGED_FILE"))
                .hasMessageContainingAll(victim.fileName(), "footer");
        Files.delete(path);
        assertThat(failure(store.dredge().reclaim(), "DAMAGED_FILE"))
                .hasMessageContainingAll(victim.fileName(), "missing");
        checkWritable();
    }

    @Test
    void damagedBlobFileIsNamedAndTheDatabaseStaysWritable() throws Exception {
        openWith(
                "enable_blob_files", "true",
                "enable_blob_garbage_collection", "true",
                "blob_garbage_collection_age_cutoff", "1.0");
        store.put(0, 5000, 1);
        store.flush();
        Path blob;
        try (Stream<Path> files = Files.list(store.folder)) {
            blob = files.filter(file -> file.toString().endsWith(".blob")).findAny().orElseThrow();
        }
        flipByte(blob, Files.size(blob) / 2);
        assertThat(failure(store.dredge().reclaim(), "DAMAGED_FILE"))
                .hasMessageContaining(blob.getFileName().toString());
        try (RandomAccessFile file = new RandomAccessFile(blob.toFile(), "rw")) {
            file.setLength(file.length() / 4);
        }
        assertThat(failure(store.dredge().reclaim(), "DAMAGED_FILE"))
                .hasMessageContainingAll(blob.getFileName().toString(), "cut short");
        checkWritable();
    }

    @Test
    void extraDiskStaysWithinTheBudget() throws Exception {
        open();
        store.put(0, 100_000, 1);
        store.flushTo(3);
        for (int threads = 1; threads <= 3; threads += 2) {
            store.put(0, 100_000, 50);
            store.flush();
            try (DiskWatch disk = new DiskWatch(store.folder, 1)) {
                store.dredge().diskBudget("2mb").threads(threads).reclaim().await();
                // RocksDB's LOG and MANIFEST grow too, by a few kilobytes for each file.
                assertThat(disk.peakBytes()).isBetween(200L << 10, (2L << 20) + (700 << 10));
            }
        }
        store.checkReclaimed();
    }

    @Test
    void budgetAllowsForOutputThatCompressesLess() throws Exception {
        open(options -> options.setCompressionType(CompressionType.ZSTD_COMPRESSION));
        for (int row = 0; row < 2000; row++) {
            store.put(row, new byte[1000]);
        }
        store.flushTo(2);
        assertThat(store.bytes()).isLessThan(100 << 10);
        store.reopen(options -> options.setCompressionType(CompressionType.NO_COMPRESSION));
        failure(inSmallSteps().migrate(), "DISK_BUDGET_TOO_SMALL");
    }

    @Test
    void stepThatCannotFitSaysHowMuchIsNeeded() throws Exception {
        open();
        store.put(0, 20_000, 1);
        store.flushTo(3, Long.MAX_VALUE);
        store.delete(5, 6, 1);

        DredgeException failure = failure(inSmallSteps().reclaim(), "DISK_BUDGET_TOO_SMALL");

        Matcher advice = Pattern.compile("at least (\\w+)\\.").matcher(failure.getMessage());
        assertThat(advice.find()).isTrue();
        store.dredge().diskBudget(advice.group(1)).reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void filesHeldByAnIteratorCountAgainstTheBudget() throws Exception {
        open();
        store.fillLevels();
        RocksIterator iterator = store.db.newIterator();
        assertThat(failure(inSmallSteps().maxWait("100ms").reclaim(), "WAIT_EXCEEDED"))
                .hasMessageContaining("iterators")
                .matches(DredgeException::isRetryable);
        try (Compaction run = inSmallSteps().reclaim()) {
            assertThat(awaitWaiting(run)).contains("iterators");
            iterator.close();
            assertThat(run.await().heldBytes()).isZero();
        }
        store.checkReclaimed();
    }

    @Test
    void heldBytesAreKeptApartFromLiveBytes() throws Exception {
        open();
        store.fillLevels();
        long before = store.bytes();
        try (RocksIterator iterator = store.db.newIterator()) {
            iterator.seekToFirst();
            CompactionReport report = store.dredge().reclaim().await();
            assertThat(report.heldBytes()).isEqualTo(before);
            assertThat(report.liveBytesAfter()).isEqualTo(store.bytes());
            assertThat(report.notes()).containsExactly("HELD_BY_ITERATORS");
        }
        before = store.bytes();
        try (Checkpoint checkpoint = Checkpoint.create(store.db)) {
            checkpoint.createCheckpoint(folder.resolve("checkpoint").toString());
        }
        store.delete(0, 20_000, 2);
        CompactionReport report = store.dredge().reclaim().await();
        assertThat(report.heldBytes()).isEqualTo(before);
        assertThat(report.notes()).containsExactly("HELD_BY_HARD_LINKS");
    }

    @Test
    void rateCountsReadsAndWritesAndShrinksSteps() throws Exception {
        open();
        store.put(0, 10_000, 1);
        store.flushTo(3);
        store.put(0, 10_000, 100);
        long start = System.nanoTime();

        CompactionReport report = store.dredge().rate("600kb/s").reclaim().await();

        double seconds = (System.nanoTime() - start) / 1e9;
        long lastStep = 2 * (675 << 10);
        long paidFor = report.bytesRead() + report.bytesWritten() - lastStep;
        assertThat(seconds).isGreaterThan(paidFor / 600.0 / 1024);
        assertThat(report.figure("steps")).isGreaterThan(2);
        assertThat(report.waited()).isPositive();
        store.checkReclaimed();
    }

    @Test
    void waitsWhileL0IsPiledUpAndGoesOnAfterwards() throws Exception {
        open(options -> options.setLevel0SlowdownWritesTrigger(10));
        for (int file = 0; file < 7; file++) {
            store.put(file, 2000, 7);
            store.flush();
        }
        store.db.pauseBackgroundWork();
        enableAutoCompactions();
        Set<String> files = store.fileNames();
        try (Compaction run = store.dredge().reclaim()) {
            assertThat(awaitWaiting(run)).isEqualTo("7 files have piled up in L0");
            assertThat(store.fileNames()).isEqualTo(files);
            store.db.continueBackgroundWork();
            run.await();
        }
        store.checkReclaimed();
    }

    @Test
    void waitsWhileWritesAreDelayed() throws Exception {
        open(options -> options.setLevel0SlowdownWritesTrigger(4));
        for (int file = 0; file < 5; file++) {
            store.put(file);
            store.flush();
        }
        store.db.pauseBackgroundWork();
        enableAutoCompactions();
        assertThat(failure(store.dredge().maxWait("50ms").reclaim(), "WAIT_EXCEEDED"))
                .hasMessageContaining("writes are delayed");
        store.db.continueBackgroundWork();
    }

    @Test
    void steadyWritersAreNeverStopped() throws Exception {
        open();
        store.put(0, 150_000, 1);
        store.flushTo(3);
        store.delete(0, 150_000, 5);
        store.flushTo(2);
        store.reopen(
                options ->
                        options.setDisableAutoCompactions(false)
                                .setWriteBufferSize(64 << 10)
                                .setMaxWriteBufferNumber(50)
                                .setMaxBytesForLevelBase(512 << 10));
        int flushesWorth = 0;
        try (Compaction run = store.dredge().diskBudget("2mb").reclaim()) {
            for (; !run.isDone(); flushesWorth++) {
                store.put(flushesWorth % 400, 150_000, 400);
                assertThat(store.db.getLongProperty("rocksdb.is-write-stopped")).isZero();
                Thread.sleep(40);
            }
            assertThat(run.await().tombstonesAfter()).isZero();
        }
        assertThat(flushesWorth).isPositive();
        assertThat(Files.readString(store.folder.resolve("LOG"))).doesNotContain("Stopping writes");
        store.checkRows();
    }

    @Test
    void refusesByNameWhatItCannotHandle() throws Exception {
        checkRefused(o -> o.setCompactionStyle(CompactionStyle.NONE), "StyleNone");
        checkRefused(o -> o.setCompactionStyle(CompactionStyle.FIFO), "FIFO drops whole files");
        checkRefused(
                o -> o.setComparator(BuiltinComparator.REVERSE_BYTEWISE_COMPARATOR),
                "ReverseBytewiseComparator");
        checkRefused(o -> o.setAllowIngestBehind(true), "allow_ingest_behind");
    }

    private void checkRefused(Consumer<Options> changes, String name) throws Exception {
        try (Store other = new Store(folder.resolve(name), changes)) {
            other.put(1);
            assertThat(failure(other.dredge().reclaim(), "UNSUPPORTED")).hasMessageContaining(name);
            assertThat(other.files()).as("not even flushed").isEmpty();
        }
    }

    private void enableAutoCompactions() throws Exception {
        store.db.setOptions(
                store.db.getDefaultColumnFamily(),
                MutableColumnFamilyOptions.builder().setDisableAutoCompactions(false).build());
    }

    private void checkWritable() throws Exception {
        store.put(1);
        store.flush();
        assertThat(store.db.getLongProperty("rocksdb.background-errors")).isZero();
    }

    private static void flipByte(Path path, long offset) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(offset);
            int original = file.read();
            file.seek(offset);
            file.write(original ^ 0x10);
        }
    }
}
