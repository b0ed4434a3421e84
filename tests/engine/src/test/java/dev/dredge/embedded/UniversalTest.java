package dev.dredge.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.Options;

/** Universal compaction, whose levels and L0 files are sorted runs of any size. */
class UniversalTest {
    private static final Consumer<Options> UNIVERSAL =
            o -> o.setCompactionStyle(CompactionStyle.UNIVERSAL);

    @TempDir Path folder;
    private Store store;

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void runsInSeveralLevelsEndInTheLastOneInSmallSteps() throws Exception {
        store = new Store(folder, UNIVERSAL);
        store.fillLevels();

        CompactionReport report = store.dredge().threads(2).diskBudget("600kb").reclaim().await();

        store.checkReclaimed();
        assertThat(store.levels()).containsExactly(6);
        assertThat(report.figure("steps")).isGreaterThan(4);
        assertThat(store.dredge().reclaim().await().filesRewritten()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7})
    void everyModeWorksOnRunsInL0(int levels) throws Exception {
        Consumer<Options> options = UNIVERSAL.andThen(o -> o.setNumLevels(levels));
        store = new Store(folder, options);
        writeRuns();
        store.dredge().optimize().await();
        store.checkRows();
        assertThat(store.levels()).containsExactly(levels - 1);
        assertThat(store.dredge().optimize().await().filesRewritten()).isZero();

        writeRuns();
        store.dredge().reclaim().await();
        store.checkReclaimed();
        assertThat(store.dredge().reclaim().await().filesRewritten()).isZero();

        writeRuns();
        store.reopen(options.andThen(o -> o.setCompressionType(CompressionType.NO_COMPRESSION)));
        Set<String> old = store.fileNames();
        store.dredge().migrate().await();
        store.checkRows();
        assertThat(store.fileNames()).doesNotContainAnyElementsOf(old);
        assertThat(store.dredge().migrate().await().filesRewritten()).isZero();
    }

    @Test
    void whatAFlushHasJustWrittenIsNotStale() throws Exception {
        List<CompressionType> perLevel = List.of(CompressionType.ZSTD_COMPRESSION);
        store = new Store(folder, UNIVERSAL.andThen(o -> o.setCompressionPerLevel(perLevel)));
        writeRuns();
        assertThat(store.dredge().migrate().await().filesRewritten()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void aRunTooLargeForTheBudgetIsNamedBeforeAnyStep(int levels) throws Exception {
        store = new Store(folder, UNIVERSAL.andThen(o -> o.setNumLevels(levels)));
        store.put(0, 500, 1);
        store.flush();
        store.put(0, 30_000, 1);
        store.flush();
        Set<String> files = store.fileNames();

        DredgeException refusal =
                assertThrows(
                        DredgeException.class, store.dredge().diskBudget("1mb").reclaim()::await);

        assertThat(refusal.code()).isEqualTo("DISK_BUDGET_TOO_SMALL");
        assertThat(store.fileNames()).isEqualTo(files);
        Matcher advice = Pattern.compile("at least (\\w+)").matcher(refusal.getMessage());
        assertThat(advice.find()).as(refusal.getMessage()).isTrue();
        store.dredge().diskBudget(advice.group(1)).reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void rocksDbsOwnCompactionsGoOnBesideAndAfterIt() throws Exception {
        store = new Store(folder, UNIVERSAL.andThen(o -> o.setMaxBackgroundJobs(8)));
        store.fillLevels();
        store.db.setOptions(
                store.db.getDefaultColumnFamily(),
                MutableColumnFamilyOptions.builder().setDisableAutoCompactions(false).build());
        for (int round = 0; round < 5; round++) {
            try (Compaction run = store.dredge().diskBudget("4mb").reclaim()) {
                for (int burst = 0; !run.isDone(); burst++) {
                    store.put(burst % 300, 30_000, 300);
                    store.delete(burst % 700, 30_000, 700);
                    store.flush();
                }
                run.await();
            }
            store.checkRows();
        }
        assertThat(store.db.getLongProperty("rocksdb.background-errors")).isZero();
        store.reopen(UNIVERSAL);
        store.checkRows();
    }

    private void writeRuns() throws Exception {
        store.put(0, 5000, 1);
        store.flush();
        store.put(0, 8000, 7);
        store.flush();
        store.delete(0, 8000, 3);
        store.flush();
    }
}
