package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;
import dev.dredge.harness.PrometheusServer;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;

/** Prometheus runs the alert rules, with their times cut short, and the dashboard's queries. */
class AlertTest {
    private final Set<String> fired = new TreeSet<>();

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;
    private SampleTable table;
    private FlussServer server;
    private Faults faults;
    private PrometheusServer prometheus;

    @Test
    void eachRuleIsSilentAtFirstAndFiresOnItsFault() throws Exception {
        String rules =
                Files.readString(Checkout.ROOT.resolve("deploy/alerts.yml"))
                        .replaceAll("for: \\d+m", "for: 1s")
                        .replace("> 1800", "> 2");
        try (LocalCluster started = new LocalCluster("alerts", 1)) {
            cluster =
                    started.withSmallFiles()
                            .set("kv.snapshot.interval", "365d")
                            .set("tablet-server.controlled-shutdown.max-retries", "1")
                            .set("dredge.control-interval", "100ms");
            server = cluster.tabletServers().get(0);
            faults = new Faults(server);
            List<Prometheus> targets =
                    List.of(new Prometheus(cluster.coordinator()), new Prometheus(server));
            cluster.start();
            admin = cluster.compactions();
            operations = new Operations(cluster);
            table = new SampleTable(cluster, TablePath.of("shop", "orders"), 1);
            Path folder = Files.createDirectory(cluster.logFolder().resolve("prometheus"));
            try (PrometheusServer running = new PrometheusServer(folder, targets, rules)) {
                prometheus = running;
                operations.loadDeep(table, 7000);
                assertThat(prometheus.firingAlerts()).isEmpty();

                everyQueryOfTheDashboardHasData();
                restartInMidRun();
                aScheduleKeepsFailing();
                snapshotsFailAndThenHang();
                dredgeIsOffAndThenMissing();
            }
        }
        assertThat(
                        Pattern.compile("alert: (\\w+)")
                                .matcher(rules)
                                .results()
                                .map(rule -> rule.group(1)))
                .containsExactlyInAnyOrderElementsOf(fired);
    }

    private void everyQueryOfTheDashboardHasData() throws Exception {
        JsonNode dashboard =
                new ObjectMapper()
                        .readTree(Checkout.ROOT.resolve("deploy/dashboard.json").toFile());
        List<String> queries = dashboard.findValuesAsText("expr");
        assertThat(queries).hasSizeGreaterThanOrEqualTo(dashboard.get("panels").size());
        for (String query : queries) {
            Wait.until(query + " has data", () -> !prometheus.query(query).isEmpty());
        }
    }

    private void aScheduleKeepsFailing() throws Exception {
        CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);
        admin.scheduleCompaction("hasty", request.withOptions("timeout=1ms,every=1s")).get();
        awaitFiring("DredgeScheduleFailing");
        operations.dropSchedules();
        operations.cancelActive();
    }

    private void restartInMidRun() throws Exception {
        String id = reclaim(Operations.CRAWL);
        operations.awaitHeldByRate(id);

        server.restart();

        String error = operations.awaitEnd(id).getFirstError().orElseThrow().getMessage();
        awaitFiring("DredgeBucketsFailed", "DredgeOperationFailed");
        assertThat(cluster.coordinator().log())
                .containsPattern(
                        "WARN.*" + id + ".* INTERRUPTED. In bucket 0 of shop.orders: .*stop")
                .containsPattern("WARN.*" + id + " has ended as FAILED");
        table.awaitLeaders();
        operations.awaitSuccess(reclaim(Operations.quotedIn(error)));
    }

    private void snapshotsFailAndThenHang() throws Exception {
        faults.fail(Point.SNAPSHOT_BEGINS);
        String id = reclaim(null);
        awaitFiring("DredgeHeldUp");

        faults.hold(Point.SNAPSHOT_BEGINS, 1);
        awaitFiring("DredgeStuck");
        admin.cancelCompaction(id).get();
        awaitFiring("DredgeNotStopping");

        // As that alert advises.
        admin.abandonCompaction(id).get();
        operations.awaitEnd(id);
        faults.release();
    }

    private void dredgeIsOffAndThenMissing() throws Exception {
        server.set("dredge.task-threads", "none");
        server.restart();
        awaitFiring("DredgeNotReady");

        server.setAddOn(false);
        server.set("metrics.reporters", "prometheus");
        server.restart();
        awaitFiring("DredgeMissing");
    }

    private String reclaim(String options) throws Exception {
        return admin.compact(CompactionRequest.table(table.path(), RECLAIM).withOptions(options))
                .get();
    }

    private void awaitFiring(String... names) throws Exception {
        List<String> alerts = List.of(names);
        Wait.until(
                alerts + " fire", prometheus::firingAlerts, firing -> firing.containsAll(alerts));
        fired.addAll(alerts);
    }
}
