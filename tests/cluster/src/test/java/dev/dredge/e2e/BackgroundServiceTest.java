package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.io.File;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** One story, since each part needs what the service has done before. */
class BackgroundServiceTest {
    private static final int ROWS = 10_000;

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;

    @Test
    void itShrinksPurgedTablesLeavesOthersAloneAndMakesWayForOperators() throws Exception {
        try (LocalCluster started = new LocalCluster("background", 1)) {
            cluster =
                    started.set("kv.snapshot.interval", "3s")
                            .set("dredge.auto.interval", "1s")
                            .set("dredge.auto.min-gain", "900kb")
                            .set("dredge.auto.exclude", "*.private_*")
                            .start();
            admin = cluster.compactions();
            operations = new Operations(cluster);
            SampleTable purged = loadSorted("purged", 1);
            SampleTable excluded = loadSorted("private_notes", 1);
            SampleTable slow = loadSorted("slow", 2);

            purge(excluded);
            awaitLooks(2);
            assertThat(automatic()).as("a healthy cluster is left alone").isEmpty();

            assertShrinksUnasked(purged);

            restartCoordinator("1h");
            long looks = looks();
            purge(slow);
            slow.awaitSnapshots();
            assertThat(looks()).as("a restart repeats no run").isEqualTo(looks);

            cluster.coordinator().set("dredge.auto.rate", "1kb");
            restartCoordinator("1s");
            assertMakesWay(slow);
            assertThat(excluded.latestSnapshots().get(0).tombstones()).isPositive();
        }
    }

    private void assertShrinksUnasked(SampleTable table) throws Exception {
        long id = cluster.admin().getTableInfo(table.path()).get().getTableId();
        File local =
                cluster.tabletServers()
                        .get(0)
                        .dataFolder()
                        .resolve("shop/purged-" + id + "/kv-0/db")
                        .toFile();
        File remote = cluster.remoteFolder().resolve("kv/shop/purged-" + id + "/0/shared").toFile();
        long before = table.latestSnapshots().get(0).bytes();
        assertThat(List.of(sstBytes(local), sstBytes(remote))).allMatch(bytes -> bytes >= before);

        purge(table);

        Wait.until(
                "both copies have shrunk",
                () -> Math.max(sstBytes(local), sstBytes(remote)),
                bytes -> bytes < before * 0.65);
        String operation = automatic().get(0).getOperationId();
        assertThat(operations.awaitSuccess(operation))
                .extracting(BucketInfo::getTableName)
                .containsExactly("purged");
        assertThat(Cli.start(cluster, "list").exitsWith(0).out())
                .containsPattern(operation + " .*\\(automatic\\)");
        assertThat(table.wrongRows()).isEmpty();
    }

    private void assertMakesWay(SampleTable table) throws Exception {
        String id =
                Wait.until(
                                "an operation starts",
                                () -> automatic().get(0),
                                latest -> !latest.hasEnded())
                        .getOperationId();
        operations.awaitHeldByRate(id);

        assertThat(
                        failureOf(admin.compact(CompactionRequest.database("missing", RECLAIM)))
                                .getCode())
                .isEqualTo("SCOPE_NOT_FOUND");
        assertThat(admin.getCompaction(id).get().getStatus()).isEqualTo(CompactionStatus.RUNNING);

        operations.run(CompactionRequest.table(table.path(), RECLAIM));
        assertThat(operations.awaitEnd(id).getEndReason()).contains("PREEMPTED");
    }

    private SampleTable loadSorted(String name, int buckets) throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("shop", name), buckets);
        table.upsert(IntStream.range(0, buckets * ROWS), 0);
        operations.run(CompactionRequest.table(table.path(), RECLAIM));
        return table;
    }

    /** RocksDB would compact by itself only if four snapshots fell into this. */
    private static void purge(SampleTable table) throws Exception {
        table.delete(IntStream.range(0, (int) table.liveRowCount()).filter(id -> id % 2 == 0));
    }

    private void restartCoordinator(String interval) throws Exception {
        cluster.coordinator().set("dredge.auto.interval", interval);
        cluster.coordinator().stop();
        cluster.start();
    }

    private void awaitLooks(int more) throws Exception {
        long wanted = looks() + more;
        Wait.until("the service has looked at the cluster", () -> looks() >= wanted);
    }

    private long looks() throws Exception {
        return operations.schedule("dredge.auto").getRounds();
    }

    /** Newest first. */
    private List<CompactionInfo> automatic() throws Exception {
        return admin.listCompactions().get().stream()
                .filter(CompactionInfo::isAutomatic)
                .collect(Collectors.toList());
    }

    /** Remote SST files have no ending. */
    private static long sstBytes(File folder) {
        return Stream.of(folder.listFiles())
                .filter(
                        file ->
                                folder.getName().equals("shared")
                                        || file.getName().endsWith(".sst"))
                .mapToLong(File::length)
                .sum();
    }
}
