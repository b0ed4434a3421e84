package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** What the program that hosts Dredge may do with its database. */
class HostTest extends StoreTest {
    private static ColumnFamilyDescriptor descriptor(String name) {
        ColumnFamilyOptions options =
                new ColumnFamilyOptions()
                        .setDisableAutoCompactions(true)
                        .setTargetFileSizeBase(Store.FILE_BYTES);
        return new ColumnFamilyDescriptor(name.getBytes(UTF_8), options);
    }

    private static RocksDB openBoth(Path place, List<ColumnFamilyHandle> handles) throws Exception {
        RocksDB.loadLibrary();
        DBOptions options =
                new DBOptions()
                        .setCreateIfMissing(true)
                        .setCreateMissingColumnFamilies(true)
                        .setAtomicFlush(true)
                        .setAvoidFlushDuringShutdown(true);
        List<ColumnFamilyDescriptor> both = List.of(descriptor("default"), descriptor("index"));
        return RocksDB.open(options, place.toString(), both, handles);
    }

    /** Closing without a flush loses what a crash would. */
    @Test
    void familiesThatAreFlushedAtomicallyStayInStep() throws Exception {
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        try (RocksDB db = openBoth(folder, handles);
                WriteBatch batch = new WriteBatch()) {
            for (ColumnFamilyHandle family : handles) {
                batch.put(family, Store.key(1), Store.key(1));
            }
            db.write(new WriteOptions().setDisableWAL(true), batch);
            Dredge.on(db).reclaim().await();
            handles.forEach(ColumnFamilyHandle::close);
        }
        handles.clear();
        try (RocksDB db = openBoth(folder, handles)) {
            for (ColumnFamilyHandle family : handles) {
                assertThat(db.get(family, Store.key(1))).isEqualTo(Store.key(1));
                family.close();
            }
        }
    }

    @Test
    void aClosedHandleIsRefusedAndTheDefaultFamilyNeedsNone() throws Exception {
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        try (RocksDB db = openBoth(folder, handles)) {
            db.put(Store.key(1), Store.key(1));
            handles.forEach(ColumnFamilyHandle::close);

            for (ColumnFamilyHandle closed : handles) {
                assertThatThrownBy(Dredge.on(db, List.of(closed))::reclaim)
                        .isInstanceOf(DredgeException.class)
                        .hasMessageContaining("handle is closed");
            }
            assertThat(Dredge.on(db).reclaim().await().filesAfter()).isOne();
        }
    }

    @Test
    void theFamiliesLeftOutAreNamed() throws Exception {
        open();
        try (ColumnFamilyHandle other = store.db.createColumnFamily(descriptor("a:b"))) {
            CompactionReport report = store.dredge().reclaim().await();

            assertThat(report.columnFamiliesLeftOut()).containsExactly("a:b");
            assertThat(report.toString()).contains("left out: 'a:b'").doesNotContain("clean");
            List<ColumnFamilyHandle> all = List.of(store.db.getDefaultColumnFamily(), other);
            assertThat(Dredge.on(store.db, all).reclaim().await().columnFamiliesLeftOut())
                    .isEmpty();
        }
    }

    @Test
    void aDroppedFamilyInterrupts() throws Exception {
        open();
        try (ColumnFamilyHandle doomed = store.db.createColumnFamily(descriptor("doomed"))) {
            for (int row = 0; row < 40_000; row++) {
                store.db.put(doomed, Store.key(row), Store.key(row));
                if (row % 4000 == 0) {
                    store.db.flush(new FlushOptions(), doomed);
                }
            }
            Dredge dredge = Dredge.on(store.db, List.of(doomed)).diskBudget("200kb");
            try (Compaction run = dredge.rate("200kb").reclaim()) {
                awaitWaiting(run);
                store.db.dropColumnFamily(doomed);
                assertThat(failure(run, "INTERRUPTED")).hasMessageContaining("dropped");
            }
            assertThat(failure(dredge.reclaim(), "INTERRUPTED")).hasMessageContaining("dropped");
        }
    }

    @Test
    void pausedBackgroundWorkIsAWaitThatEnds() throws Exception {
        open();
        store.put(0, 100, 1);
        store.db.pauseBackgroundWork();

        assertThat(failure(store.dredge().maxWait("100ms").reclaim(), "WAIT_EXCEEDED"))
                .hasMessageContaining("paused");
        try (Compaction cancelled = store.dredge().reclaim()) {
            assertThat(awaitWaiting(cancelled)).contains("paused");
        }
        try (Compaction run = store.dredge().reclaim()) {
            awaitWaiting(run);
            store.db.continueBackgroundWork();
            run.await();
        }
        store.checkReclaimed();
    }

    @Test
    void whatIsFreedCountsThoughNewRowsTakeItsPlace() throws Exception {
        open();
        store.fillLevels();
        try (Compaction run = inSmallSteps().rate("3mb").reclaim()) {
            awaitWaiting(run);
            store.put(30_000, 45_000, 1);
            store.flush();

            CompactionReport report = run.await();

            assertThat(report.liveBytesAfter()).isGreaterThan(report.liveBytesBefore());
            assertThat(report.notes()).doesNotContain("ALREADY_CLEAN");
            assertThat(report.toString()).contains("while new rows arrived");
        }
    }

    /** RocksJava spells the emoji in bytes that are no UTF-8. */
    @Test
    void aFolderWithAnEmoji() throws Exception {
        RocksDB.loadLibrary();
        try (RocksDB db = RocksDB.open(Store.options(), folder + "/é 漢😀")) {
            db.put(Store.key(1), Store.key(1));
            assertThat(Dredge.on(db).reclaim().await().bytesWritten()).isPositive();
        }
    }
}
