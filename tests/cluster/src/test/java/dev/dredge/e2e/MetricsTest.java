package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Dredge's metrics, scraped from Fluss's own Prometheus reporter. */
class MetricsTest {
    private static final String SERVER = "fluss_tabletserver_dredge_";
    private static final String COORDINATOR = "fluss_coordinator_dredge_";
    private static final int BUCKETS = 5;

    @Test
    void theyFollowAnOperationOnSeveralThreads() throws Exception {
        QuietCluster quiet = QuietCluster.shared();
        CompactionAdmin admin = quiet.cluster.compactions();
        Operations operations = new Operations(quiet.cluster);
        SampleTable table =
                new SampleTable(quiet.cluster, TablePath.of("metrics", "orders"), BUCKETS);
        // The rate lets one step through, which must not finish a bucket.
        operations.loadDeep(table, BUCKETS * 5000);
        Map<String, Double> before =
                await(
                        now ->
                                now.get(SERVER + "result_buckets{running}") == 0
                                        && now.get(COORDINATOR + "state_operation{succeeded}")
                                                == 1);
        assertThat(before)
                .containsEntry(SERVER + "ready", 1.0)
                .containsEntry(COORDINATOR + "ready", 1.0);

        String id =
                admin.compact(CompactionRequest.table(table.path(), RECLAIM).withOptions(CRAWL))
                        .get();
        try {
            Map<String, Double> waiting =
                    await(
                            now ->
                                    now.get(SERVER + "reason_waitingBuckets{rate}")
                                                    == QuietCluster.THREADS
                                            && now.get(COORDINATOR + "result_buckets{running}")
                                                    == QuietCluster.THREADS
                                            && now.get(COORDINATOR + "bytesRemaining") > 0
                                            && now.get(SERVER + "phase_seconds{waiting}") > 0);
            assertThat(waiting)
                    .containsEntry(COORDINATOR + "state_operation{running}", 1.0)
                    .containsEntry(COORDINATOR + "state_operation{succeeded}", 0.0)
                    .containsEntry(
                            COORDINATOR + "result_buckets{pending}",
                            (double) BUCKETS - QuietCluster.THREADS);
            assertThat(waiting.get(SERVER + "bytesRemaining")).isPositive();

            admin.pauseCompaction(id).get();
            await(
                    now ->
                            now.get(SERVER + "reason_waitingBuckets{paused}")
                                            == QuietCluster.THREADS
                                    && now.get(COORDINATOR + "state_operation{paused}") == 1);
            admin.setCompaction(id, "rate=unlimited").get();
            admin.resumeCompaction(id).get();
            CompactionInfo ended = operations.awaitEnd(id);

            String succeeded = SERVER + "result_buckets{succeeded}";
            Map<String, Double> after =
                    await(
                            now ->
                                    now.get(succeeded) == before.get(succeeded) + BUCKETS
                                            && now.get(COORDINATOR + "state_operation{succeeded}")
                                                    == 1);
            assertThat(after.keySet()).isEqualTo(before.keySet());
            Map.of("bytesRead", ended.getBytesRead(), "bytesWritten", ended.getBytesWritten())
                    .forEach(
                            (name, bytes) -> {
                                assertThat(after.get(SERVER + name) - before.get(SERVER + name))
                                        .isEqualTo((double) bytes.orElseThrow());
                                assertThat(after.get(COORDINATOR + name))
                                        .isEqualTo((double) bytes.orElseThrow());
                            });
            assertThat(after.get(SERVER + "bytesRemaining")).isZero();
            assertThat(after.get(SERVER + "threadBusyShare")).isStrictlyBetween(0.0, 1.0);
            assertThat(after.get(SERVER + "efficiency")).isStrictlyBetween(0.0, 1.0);
            assertThat(after.get(COORDINATOR + "efficiency"))
                    .isEqualTo(ended.getEfficiency().orElseThrow());
        } finally {
            operations.cancelActive();
        }
    }

    @Test
    void theManualNamesEveryMetric() throws Exception {
        Set<String> names =
                scrape().keySet().stream()
                        .map(name -> name.replaceAll("\\{.*", ""))
                        .collect(Collectors.toSet());
        String manual = Files.readString(Checkout.ROOT.resolve("docs/metrics.md"));
        assertThat(
                        Pattern.compile("(?m)^\\| `(fluss_\\w+)`")
                                .matcher(manual)
                                .results()
                                .map(row -> row.group(1)))
                .containsExactlyInAnyOrderElementsOf(names);
    }

    @Test
    void everyReleasedSeriesIsStillThere() throws Exception {
        assertThat(scrape().keySet()).containsAll(releasedSeries());
    }

    static List<String> releasedSeries() throws Exception {
        return Files.readAllLines(Checkout.ROOT.resolve("tests/contract/released/metrics.txt"));
    }

    private static Map<String, Double> await(Predicate<Map<String, Double>> passes)
            throws Exception {
        return Wait.until("the metrics show it", MetricsTest::scrape, passes);
    }

    private static Map<String, Double> scrape() throws Exception {
        Map<String, Double> all = QuietCluster.shared().tabletServer.scrape();
        all.putAll(QuietCluster.shared().coordinator.scrape());
        return all;
    }
}
