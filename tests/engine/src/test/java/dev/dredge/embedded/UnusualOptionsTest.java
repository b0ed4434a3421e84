package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Env;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.SstFileManager;

/** Options that change what a step does, beyond its SST files. */
class UnusualOptionsTest extends StoreTest {
    @Test
    void mergeOperandsWithoutTheirOperatorAreRefused() throws Exception {
        open(options -> options.setMergeOperatorName("stringappend"));
        store.append(1, "text");
        store.flush();
        store.close();
        String path = store.folder.toString();
        store = null;

        try (Options options = new Options();
                RocksDB db = RocksDB.open(options, path)) {
            assertThat(failure(Dredge.on(db).reclaim(), "UNSUPPORTED"))
                    .hasMessageContaining("without a merge operator");
            assertThat(db.getLongProperty("rocksdb.background-errors")).isZero();
        }
    }

    @Test
    void migrateAddsPrefixFiltersAndFiltersAboveTheBottom() throws Exception {
        open(options -> options.setTableFormatConfig(new BlockBasedTableConfig()));
        store.put(0, 5000, 1);
        store.flushTo(3);
        store.put(0, 5000, 7);
        store.flushTo(2);
        BlockBasedTableConfig table =
                new BlockBasedTableConfig()
                        .setFilterPolicy(new BloomFilter())
                        .setWholeKeyFiltering(false);
        store.reopen(
                options ->
                        options.useCappedPrefixExtractor(6)
                                .setOptimizeFiltersForHits(true)
                                .setTableFormatConfig(table));

        store.dredge().migrate().await();

        assertThat(store.files())
                .allMatch(
                        file -> Store.properties(file).getFilterSize() > 0 == (file.level() == 2));
        assertThat(store.dredge().migrate().await().bytesWritten()).isZero();
    }

    @Test
    void filesInTheTrashAreReportedAsHeld() throws Exception {
        RocksDB.loadLibrary();
        // One byte a second, and no limit on the trash.
        try (SstFileManager files = new SstFileManager(Env.getDefault(), null, 1, 1000)) {
            open(options -> options.setSstFileManager(files));
            store.fillLevels();
            long before = store.bytes();

            assertThat(store.dredge().reclaim().await().heldBytes()).isGreaterThan(before / 2);
        }
    }

    @Test
    void theRateCountsBlobs() throws Exception {
        openWith(
                "enable_blob_files", "true",
                "enable_blob_garbage_collection", "true",
                "blob_garbage_collection_age_cutoff", "1.0");
        for (int row = 0; row < 12_000; row++) {
            store.put(row, new byte[2000]);
        }
        store.flushTo(3, 8 << 10);
        store.delete(0, 12_000, 50);
        store.flushTo(2, 1);

        // The SST files alone take a moment at this rate, and the blobs most of a minute.
        try (Compaction run = store.dredge().rate("1mb").reclaim()) {
            assertThat(awaitWaiting(run)).contains("rate");
            assertThat(run.progress().bytesRead()).isLessThan(store.bytes());
        }
    }
}
