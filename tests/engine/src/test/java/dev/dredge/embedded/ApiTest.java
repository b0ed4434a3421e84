package dev.dredge.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.TtlDB;

class ApiTest extends StoreTest {
    @Test
    void compactsTheChosenColumnFamiliesOnly() throws Exception {
        open();
        List<ColumnFamilyHandle> families = new ArrayList<>();
        for (String name : List.of("plain", "a:b#c\\\"d] é", "left alone")) {
            ColumnFamilyOptions options = new ColumnFamilyOptions().setDisableAutoCompactions(true);
            ColumnFamilyHandle family =
                    store.db.createColumnFamily(
                            new ColumnFamilyDescriptor(name.getBytes(UTF_8), options));
            families.add(family);
            store.db.put(family, Store.key(1), Store.key(1));
            store.db.put(family, new byte[0], Store.key(2));
            store.db.flush(new FlushOptions(), family);
            store.db.delete(family, Store.key(1));
            store.db.flush(new FlushOptions(), family);
        }

        CompactionReport report = Dredge.on(store.db, families.subList(0, 2)).reclaim().await();

        assertThat(report.tombstonesBefore()).isEqualTo(2);
        assertThat(report.filesAfter()).isEqualTo(2);
        assertThat(store.files()).hasSize(4);
        assertThat(store.entries()).isEqualTo(1 + 1 + 3);
        assertThat(store.db.get(families.get(1), new byte[0])).isEqualTo(Store.key(2));
        families.forEach(ColumnFamilyHandle::close);
    }

    @Test
    void expiredRowsOfATtlDatabaseGo() throws Exception {
        try (TtlDB db = TtlDB.open(Store.options(), folder.toString(), 1, false)) {
            db.put(Store.key(1), Store.key(1));
            Thread.sleep(2100);
            assertThat(Dredge.on(db).optimize().await().filesAfter()).isZero();
            assertThat(db.get(Store.key(1))).isNull();
        }
    }

    @Test
    void progressOnlyGrowsAndEndsComplete() throws Exception {
        open();
        store.fillLevels();
        long total = store.bytes();
        try (Compaction run = inSmallSteps().threads(2).reclaim()) {
            long done = 0;
            while (!run.isDone()) {
                CompactionProgress progress = run.progress();
                assertThat(progress.bytesDone()).isBetween(done, progress.bytesTotal());
                done = progress.bytesDone();
                Thread.sleep(1);
            }
            assertThat(run.progress().bytesDone()).isEqualTo(total);
            assertThat(run.progress().bytesTotal()).isEqualTo(total);
            assertThat(run.progress().bytesWritten()).isEqualTo(run.await().bytesWritten());
            assertThat(run.await().toString()).startsWith("RECLAIM: 2.").contains("7045 -> 0");
        }
        store.checkReclaimed();
    }

    @Test
    void onlyARateLowersThePriorityAndOnlyOfDredgesThreads() throws Exception {
        open();
        store.fillLevels();
        int usual = niceness(Path.of("/proc/thread-self"));
        try (Compaction run = store.dredge().rate("1b").reclaim()) {
            awaitWaiting(run);
            assertThat(nicenessOfThreads("dredge-host")).contains(Math.min(usual + 5, 19));
            assertThat(nicenessOfThreads("(?!dredge-host).*")).containsOnly(usual);
        }
        while (!nicenessOfThreads("dredge-host").isEmpty()) {
            Thread.sleep(2);
        }

        Set<Integer> seen = new HashSet<>();
        try (Compaction run = inSmallSteps().rate("1b").rate("unlimited").reclaim()) {
            while (!run.isDone()) {
                seen.addAll(nicenessOfThreads("dredge-host"));
            }
        }
        assertThat(seen).containsOnly(usual);
    }

    private static Set<Integer> nicenessOfThreads(String namePattern) {
        Set<Integer> found = new HashSet<>();
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                if (Files.readString(thread.toPath().resolve("comm"))
                        .strip()
                        .matches(namePattern)) {
                    found.add(niceness(thread.toPath()));
                }
            } catch (IOException hasExited) {
                continue;
            }
        }
        return found;
    }

    private static int niceness(Path thread) throws IOException {
        String stat = Files.readString(thread.resolve("stat"));
        return Integer.parseInt(stat.substring(stat.lastIndexOf(')')).split(" ")[17]);
    }

    @Test
    void cancelEndsAWaitAndALaterRunFinishes() throws Exception {
        open();
        store.fillLevels();
        Compaction run = store.dredge().rate("1b").reclaim();
        assertThat(awaitWaiting(run)).contains("rate");
        run.cancel();
        assertThat(run.await().isCancelled()).isTrue();
        assertThat(run.await().toString()).startsWith("Cancelled");
        assertThat(run.progress().bytesDone()).isLessThan(run.progress().bytesTotal());
        run.cancel();
        store.checkRows();

        store.dredge().reclaim().await();
        store.checkReclaimed();
    }

    @Test
    void closeWaitsForTheRunningStepEvenIfInterrupted() throws Exception {
        open();
        store.put(0, 100_000, 1);
        store.flush();
        Compaction run = store.dredge().reclaim();
        while (!run.isDone() && store.files().stream().noneMatch(file -> file.beingCompacted())) {
            Thread.onSpinWait();
        }
        Thread.currentThread().interrupt();
        run.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThat(run.isDone()).isTrue();
        assertThat(store.levels()).containsExactly(1);
    }

    @Test
    void twoRunsOnOneDatabaseBothEnd() throws Exception {
        open();
        store.fillLevels();
        try (Compaction first = store.dredge().rate("2mb").reclaim();
                Compaction second = store.dredge().rate("2mb").reclaim()) {
            first.await();
            second.await();
        }
        store.checkReclaimed();
    }

    @Test
    void databaseThatIsShuttingDownOrClosedInterrupts() throws Exception {
        open();
        store.fillLevels();
        Set<String> files = store.fileNames();
        store.db.cancelAllBackgroundWork(true);
        assertThat(failure(store.dredge().reclaim(), "INTERRUPTED").isRetryable()).isTrue();
        assertThat(store.fileNames()).isEqualTo(files);
        store.db.close();
        assertThatThrownBy(() -> store.dredge().reclaim()).hasMessageContaining("closed");
    }

    @Test
    void badSettingsAreRefusedAtOnceByName() throws Exception {
        open();
        Dredge dredge = store.dredge();
        checkRefused(dredge.rate("fast"), "rate", "50mb");
        checkRefused(dredge.rate("0"), "rate", "above zero");
        checkRefused(dredge.diskBudget("-1gb"), "diskBudget", "'-1gb'");
        checkRefused(dredge.maxWait("10"), "maxWait", "90min");
        checkRefused(dredge.threads(0), "threads", "from 1 to 64");
        assertThatThrownBy(() -> dredge.rate(null)).hasMessage("rate");
        assertThatThrownBy(() -> dredge.diskBudget(null)).hasMessage("size");
        assertThatThrownBy(() -> dredge.maxWait(null)).hasMessage("duration");
        assertThatThrownBy(() -> Dredge.on(store.db, List.of())).hasMessageContaining("empty");
        assertThat(dredge.reclaim().await().isCancelled()).as("the base is unchanged").isFalse();
    }

    private static void checkRefused(Dredge dredge, String... words) {
        assertThatThrownBy(dredge::reclaim)
                .hasMessageContainingAll(words)
                .matches(e -> ((DredgeException) e).code().equals("INVALID_ARGUMENT"));
    }
}
