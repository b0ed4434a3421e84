package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.nio.file.Path;
import java.util.Properties;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** Tests that each have a database of their own. */
abstract class StoreTest {
    @TempDir Path folder;
    Store store;

    void open() throws RocksDBException {
        open(options -> {});
    }

    void open(Consumer<Options> changes) throws RocksDBException {
        // The name checks that paths cross the bridge unharmed.
        store = new Store(folder.resolve("the \"store\""), changes);
    }

    /** For options that have no setter in the oldest RocksJava. */
    void openWith(String... namesAndValues) throws RocksDBException {
        RocksDB.loadLibrary();
        Properties named = new Properties();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            named.setProperty(namesAndValues[i], namesAndValues[i + 1]);
        }
        ColumnFamilyOptions family = ColumnFamilyOptions.getColumnFamilyOptionsFromProps(named);
        store = new Store(folder, Store.configure(new Options(new DBOptions(), family)));
    }

    @AfterEach
    void closeStore() {
        if (store != null) {
            store.close();
        }
    }

    /** With a budget that forces many steps on the test's small data. */
    Dredge inSmallSteps() {
        return store.dredge().diskBudget("640kb");
    }

    static DredgeException failure(Compaction run, String code) {
        DredgeException failure = catchThrowableOfType(DredgeException.class, run::await);
        assertThat(failure).as("the failure").isNotNull();
        assertThat(failure.code()).as(failure.getMessage()).isEqualTo(code);
        return failure;
    }

    /** Returns the reason once the run waits. */
    static String awaitWaiting(Compaction run) throws InterruptedException {
        while (true) {
            boolean ended = run.isDone();
            CompactionProgress progress = run.progress();
            if (progress.phase() == CompactionProgress.Phase.WAITING) {
                return progress.waitingReason().orElseThrow();
            }
            assertThat(ended).as("ended without waiting").isFalse();
            Thread.sleep(2);
        }
    }
}
