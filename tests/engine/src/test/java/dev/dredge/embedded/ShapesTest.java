package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.rocksdb.ReadOptions;
import org.rocksdb.RemoveEmptyValueCompactionFilter;
import org.rocksdb.Snapshot;
import org.rocksdb.StringAppendOperator;

/** OPTIMIZE and RECLAIM on every shape of LSM. */
class ShapesTest extends StoreTest {
    @Test
    void severalLevelsEndInOneAndASecondRunWritesNothing() throws Exception {
        open();
        store.fillLevels();
        long before = store.bytes();

        CompactionReport report = inSmallSteps().reclaim().await();

        store.checkReclaimed();
        assertThat(store.levels()).containsExactly(3);
        assertThat(report.figure("steps")).isGreaterThan(4);
        assertThat(report.liveBytesBefore()).isEqualTo(before);
        assertThat(report.liveBytesAfter()).isEqualTo(store.bytes());
        assertThat(report.filesAfter()).isEqualTo(store.files().size());
        assertThat(report.tombstonesBefore()).isEqualTo(6667 + 378);
        assertThat(report.tombstonesAfter()).isZero();
        assertThat(report.notes()).isEmpty();
        assertThat(store.files()).allMatch(file -> file.size() < 2 * Store.FILE_BYTES);
        assertThat(store.files())
                .allMatch(
                        f -> Store.properties(f).getCompressionName().matches("LZ4|BuiltinV2;.*"));

        Set<String> files = store.fileNames();
        CompactionReport again = store.dredge().reclaim().await();
        assertThat(store.fileNames()).isEqualTo(files);
        assertThat(again.notes()).containsExactly("ALREADY_CLEAN", "NO_FILTER");
    }

    @Test
    void emptyDatabase() throws Exception {
        open();
        Dredge dredge = store.dredge();
        for (Compaction run : List.of(dredge.optimize(), dredge.reclaim(), dredge.migrate())) {
            assertThat(run.await().isCancelled()).isFalse();
            assertThat(run.await().filesAfter()).isZero();
        }
    }

    @Test
    void everythingDeleted() throws Exception {
        open();
        store.fillLevels();
        store.delete(0, 20_000, 1);
        assertThat(inSmallSteps().reclaim().await().liveBytesAfter()).isZero();
        assertThat(store.files()).isEmpty();
    }

    @Test
    void tombstonesAtTheBottomStayUnderOptimizeAndGoUnderReclaim() throws Exception {
        open();
        store.put(0, 5000, 1);
        Snapshot snapshot = store.db.getSnapshot();
        store.delete(0, 1000, 2);
        store.flushTo(3);
        store.put(5000, 10_000, 1);
        store.db.releaseSnapshot(snapshot);
        store.flushTo(3);
        String clean = store.files().get(store.files().size() - 2).fileName();

        CompactionReport optimized = store.dredge().optimize().await();
        assertThat(optimized.tombstonesAfter()).isEqualTo(500);
        assertThat(optimized.notes()).contains("TOMBSTONES_KEPT");

        store.dredge().reclaim().await();
        store.checkReclaimed();
        assertThat(store.fileNames()).contains(clean);
    }

    @Test
    void rangeDeletions() throws Exception {
        open();
        store.fillLevels();
        store.deleteRange(1000, 2500);
        store.deleteRange(12_000, 12_001);
        store.put(1500);
        store.deleteRange(19_000, 30_000);
        store.dredge().diskBudget("1mb").reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void rangeDeletionNeedsDiskOnlyForWhatStays() throws Exception {
        open();
        store.fillLevels();
        store.deleteRange(10, 19_990);
        inSmallSteps().reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void rangeDeletionInsideOneLargeFile() throws Exception {
        open(options -> options.setTargetFileSizeBase(64 << 20));
        store.put(0, 20_000, 1);
        store.flushTo(1, 64 << 20);
        store.deleteRange(10, 19_990);
        inSmallSteps().reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void rangeDeletionUnderASnapshotNeedsDiskForAllThatItCovers() throws Exception {
        open();
        store.put(0, 20_000, 1);
        store.flushTo(3);
        Snapshot snapshot = store.db.getSnapshot();
        store.deleteRange(10, 19_990);
        assertThat(failure(inSmallSteps().reclaim(), "DISK_BUDGET_TOO_SMALL"))
                .hasMessageContaining("at least 3mb");
        store.db.releaseSnapshot(snapshot);
    }

    @Test
    void thousandsOfTinyDisjointFilesWithFewOpenFiles() throws Exception {
        open(options -> options.setMaxOpenFiles(20));
        store.put(0, 2100, 1);
        store.flushTo(2, 0);
        assertThat(store.files()).hasSize(2100);

        store.dredge().optimize().await();

        store.checkReclaimed();
        assertThat(store.files()).hasSizeLessThan(8);
    }

    @Test
    void tombstonesAreCountedInFilesThatAreNotOpen() throws Exception {
        open();
        store.put(0, 20_000, 1);
        store.flushTo(3);
        store.delete(0, 20_000, 2);
        store.flushTo(2, 500);
        store.reopen(options -> options.setMaxOpenFiles(20));
        assertThat(inSmallSteps().reclaim().await().tombstonesBefore()).isEqualTo(10_000);
        store.checkReclaimed();
    }

    @Test
    void dataInL0AndTheMemtableOnly() throws Exception {
        open();
        for (int file = 0; file < 5; file++) {
            store.flush();
            store.put(file, 4000, 3);
            store.delete(file, 4000, 11);
        }
        store.dredge().reclaim().await();
        store.checkReclaimed();
        assertThat(store.levels()).containsExactly(1);
    }

    @Test
    void bulkLoadInL0LargerThanTheBudget() throws Exception {
        open(options -> options.setMaxBytesForLevelBase(256 << 10));
        for (int file = 0; file < 20; file++) {
            store.put(file, 20_000, 20);
            store.flush();
        }
        inSmallSteps().reclaim().await();
        store.checkReclaimed();
        assertThat(store.levels()).containsExactly(2);
    }

    @Test
    void loneBottomFileUnderAFilter() throws Exception {
        open();
        store.put(0, 100, 1);
        store.put(50, new byte[0]);
        store.flushTo(3);
        try (RemoveEmptyValueCompactionFilter filter = new RemoveEmptyValueCompactionFilter()) {
            store.reopen(options -> options.setCompactionFilter(filter));
            store.rows.remove(Store.name(50));
            assertThat(store.dredge().optimize().await().notes()).doesNotContain("NO_FILTER");
            store.checkRows();
            store.reopen(options -> {});
        }
    }

    @Test
    void scatteredKeysAboveALargeBottomLevelTouchOnlyTheirFiles() throws Exception {
        open();
        store.put(0, 40_000, 1);
        store.flushTo(4);
        store.delete(100, 40_000, 5000);

        CompactionReport report = inSmallSteps().reclaim().await();

        store.checkReclaimed();
        assertThat(report.bytesWritten()).isLessThan(report.liveBytesAfter() / 4);
    }

    @Test
    void oneKeyWithManyVersionsAcrossFiles() throws Exception {
        open();
        store.put(0, 5000, 1);
        store.flushTo(3);
        List<Snapshot> snapshots = new ArrayList<>();
        for (int version = 0; version < 900; version++) {
            store.put(2500);
            snapshots.add(store.db.getSnapshot());
            if (version % 300 == 299) {
                store.flushTo(3 - version / 300, 4096);
            }
        }
        assertThat(inSmallSteps().reclaim().await().notes()).contains("PINNED_BY_SNAPSHOT");
        snapshots.forEach(store.db::releaseSnapshot);
        inSmallSteps().reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void mergeOperandsUseTheCallersOperator() throws Exception {
        open(options -> options.setMergeOperator(new StringAppendOperator('|')));
        store.put(0, 10_000, 2);
        for (int level = 3; level >= 1; level--) {
            for (int row = 0; row < 10_000; row += 3) {
                store.append(row, "v" + level);
            }
            store.flushTo(level);
        }
        inSmallSteps().reclaim().await();
        store.checkReclaimed();
        assertThat(new String(store.db.get(Store.key(3)), UTF_8)).isEqualTo("v3|v2|v1");
        assertThat(store.files()).allMatch(f -> Store.properties(f).getNumMergeOperands() == 0);
    }

    @Test
    void dynamicLevelSizes() throws Exception {
        open(
                options ->
                        options.setLevelCompactionDynamicLevelBytes(true)
                                .setMaxBytesForLevelBase(256 << 10));
        store.put(0, 30_000, 1);
        store.flushTo(6);
        store.put(0, 30_000, 7);
        store.flushTo(5);
        store.delete(0, 30_000, 3);
        store.flush();
        assertThat(store.levels()).containsExactly(0, 5, 6);
        store.dredge().diskBudget("1500kb").reclaim().await();
        store.checkReclaimed();
        assertThat(store.levels()).containsExactly(6);
    }

    @Test
    void timeOrderedKeysArrivingFasterThanTheSweep() throws Exception {
        open(
                options ->
                        options.setDisableAutoCompactions(false)
                                .setWriteBufferSize(1 << 20)
                                .setMaxBytesForLevelBase(4 << 20));
        store.put(0, 10_000, 1);
        store.delete(0, 10_000, 2);
        AtomicInteger next = new AtomicInteger(10_000);
        try (Compaction run = store.dredge().rate("1mb").reclaim()) {
            while (run.progress().bytesTotal() == 0 && !run.isDone()) {
                Thread.sleep(1);
            }
            // About five times the sweep's rate, for as long as it runs.
            while (!run.isDone() || next.get() == 10_000) {
                store.put(next.get(), next.addAndGet(500), 1);
                Thread.sleep(10);
            }
            assertThat(run.await().tombstonesAfter()).isZero();
            assertThat(run.await().bytesRead()).isLessThan(4 << 20);
        }
        store.checkRows();
    }

    @Test
    void heldSnapshotIsReportedAndALaterRunFreesIt() throws Exception {
        open();
        store.fillLevels();
        Snapshot snapshot = store.db.getSnapshot();
        Map<String, byte[]> seen = new TreeMap<>(store.rows);
        store.delete(0, 10_000, 1);

        CompactionReport report = inSmallSteps().reclaim().await();

        assertThat(report.pinnedBytes()).isBetween(store.bytes() / 3, store.bytes() * 2 / 3);
        assertThat(report.notes()).containsExactly("PINNED_BY_SNAPSHOT");
        assertThat(report.toString()).contains("Release it");
        try (ReadOptions old = new ReadOptions().setSnapshot(snapshot)) {
            store.checkRows(old, seen);
        }
        store.db.releaseSnapshot(snapshot);
        assertThat(inSmallSteps().reclaim().await().pinnedBytes()).isZero();
        store.checkReclaimed();
    }

    @Test
    void blobGarbageIsReported() throws Exception {
        openWith("enable_blob_files", "true");
        store.fillLevels();
        assertThat(store.dredge().reclaim().await().notes()).contains("BLOB_GARBAGE");
        store.checkReclaimed();
    }

    @Test
    void blobGarbageIsCollectedWhereTheOptionsSaySo() throws Exception {
        openWith(
                "enable_blob_files", "true",
                "enable_blob_garbage_collection", "true",
                "blob_garbage_collection_age_cutoff", "1.0");
        store.put(0, 20_000, 1);
        store.flush();
        store.delete(0, 15_000, 1);
        long before = Folders.bytes(store.folder);
        store.dredge().reclaim().await();
        store.checkReclaimed();
        assertThat(Folders.bytes(store.folder)).isLessThan(before / 2);
    }
}
