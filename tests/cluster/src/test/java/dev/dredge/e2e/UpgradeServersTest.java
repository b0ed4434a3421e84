package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ServerInfo;
import dev.dredge.Verdict;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.Dist;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Restarts a cluster, one server at a time, between the earlier release's jar and this one's. */
@Tag(Dist.UPGRADE)
class UpgradeServersTest {
    private static final int BUCKETS = 4;
    private static final int ROWS = 20_000;

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;
    private final List<SampleTable> tables = new ArrayList<>();

    @BeforeEach
    void createCluster() throws Exception {
        cluster =
                new LocalCluster("upgrade", 2)
                        .withSmallFiles()
                        .set("kv.snapshot.interval", "1h")
                        .set("default.replication.factor", "2")
                        .set("dredge.control-interval", "200ms");
    }

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    private void startOn(Dist dist) throws Exception {
        cluster.flussServers().forEach(server -> server.setDist(dist));
        admin = cluster.start().compactions();
        operations = new Operations(cluster);
    }

    /** A cluster has one active operation, so each kind has a cluster of its own. */
    @ParameterizedTest(name = "coordinator first: {0}, active operation: {1}")
    @CsvSource({"true, RUNNING", "true, PAUSED", "false, RUNNING", "false, PAUSED"})
    void anUpgradeLosesNothing(boolean isCoordinatorFirst, CompactionStatus status)
            throws Exception {
        startOn(Dist.EARLIER);
        SampleTable stopped = load("stopped");
        SampleTable busy = load("busy");
        String named = CRAWL + ",request-id=night 1";
        String cancelled = stopWithSavedWork(stopped, named);
        List<String> ended = operations.ids();
        List<JsonNode> history = history(ended);
        String active = start(busy, CRAWL, status);

        List<FlussServer> old = new ArrayList<>(cluster.flussServers());
        Collections.rotate(old, isCoordinatorFirst ? 0 : -1);
        while (!old.isEmpty()) {
            restartOn(Dist.CURRENT, old.remove(0));
            assertKept(history, history(ended));
            assertThat(operations.ids()).contains(active).hasSize(ended.size() + 1);
            if (!old.isEmpty()) {
                assertSchedulesAreRefusedNaming(old);
            }
        }

        assertThat(admin.listCompactionServers().get())
                .extracting(ServerInfo::getStatus)
                .containsExactly("READY", "READY", "READY");
        assertThat(admin.compact(reclaim(stopped).withOptions(named)).get()).isEqualTo(cancelled);
        finish(active);
        finish(cancelled);
        for (SampleTable table : tables) {
            assertReclaimed(table);
        }
        String erasure = admin.compact(reclaim(stopped).withOptions("erase=true")).get();
        operations.awaitSuccess(erasure);
        assertThat(admin.reportCompaction(erasure).get().getVerdict())
                .isEqualTo(Verdict.STATE_ERASED);
    }

    @Test
    void aHalfUpgradedClusterCompactsAndRefusesWhatIsNew() throws Exception {
        startOn(Dist.EARLIER);
        FlussServer upgraded = cluster.tabletServers().get(0);
        restartOn(Dist.CURRENT, upgraded);
        compactAndRefuse("first", "the coordinator, server 1");
        restartOn(Dist.CURRENT, cluster.coordinator());
        compactAndRefuse("second", "server 1");
    }

    private void compactAndRefuse(String name, String old) throws Exception {
        SampleTable table = load(name);
        finish(stopWithSavedWork(table, CRAWL));
        assertReclaimed(table);
        // The Java client picks a server at random, so old and new ones answer.
        for (int i = 0; i < 8; i++) {
            for (String option : List.of("erase=true", "min-gain=1%")) {
                assertThat(failureOf(admin.compact(reclaim(table).withOptions(option))))
                        .hasMessageContaining("a newer Dredge on " + old + ".");
            }
        }
    }

    /** Follows the release notes, with the snapshots that the earlier release really takes. */
    @Test
    void autoIncrementTablesThatPassTheCheckKeepUniqueIds() throws Exception {
        startOn(Dist.EARLIER);
        IdTable sound = new IdTable(cluster, TablePath.of("fluss", "sound"), BUCKETS);
        IdTable mended = new IdTable(cluster, TablePath.of("fluss", "mended"), BUCKETS);
        IdTable hit = new IdTable(cluster, TablePath.of("fluss", "hit"), BUCKETS);
        IdTable empty = new IdTable(cluster, TablePath.of("fluss", "empty"), BUCKETS);
        sound.insert(40);
        for (IdTable table : List.of(sound, mended, hit)) {
            operations.run(table.reclaim());
        }
        assertThat(tablesFoundBySearch(0)).containsOnly("mended", "hit");
        mended.insert(40);
        // It takes the next snapshots.
        operations.run(mended.reclaim());

        restartOn(Dist.CURRENT, cluster.coordinator());
        String refused = admin.compact(empty.reclaim()).get();
        operations.awaitEnd(refused);
        assertThat(admin.listCompactionBuckets(refused).get())
                .hasSize(BUCKETS)
                .allMatch(it -> it.getError().orElseThrow().getMessage().contains("older Dredge"));
        for (FlussServer server : cluster.tabletServers()) {
            restartOn(Dist.CURRENT, server);
        }
        operations.run(empty.reclaim());
        for (FlussServer server : cluster.tabletServers()) {
            restartOn(Dist.CURRENT, server);
        }

        for (IdTable table : List.of(sound, mended, hit, empty)) {
            table.insert(40);
            operations.run(table.reclaim());
        }
        for (IdTable table : List.of(sound, mended, empty)) {
            table.assertIdsAreSound();
        }
        assertThat(hit.ids()).contains(0L);
        assertThat(tablesFoundBySearch(1)).containsOnly("hit");
        String query = linesOfReleaseNotes("SELECT ").get(0).replace("shop.orders", "fluss.hit");
        FlinkSql flink = cluster.startFlinkWithCatalog(Flink.V1_20, Dist.CURRENT, "--streaming");
        Map<String, String> found = flink.singleRow(query);
        assertThat(hit.ids())
                .filteredOn(id -> id.toString().equals(found.get("id")))
                .hasSizeGreaterThan(1);
    }

    private static List<String> linesOfReleaseNotes(String start) throws Exception {
        return Files.readAllLines(Checkout.ROOT.resolve("docs/release-notes.md")).stream()
                .filter(line -> line.startsWith(start))
                .collect(Collectors.toList());
    }

    /** Runs one of the two commands with which the release notes search snapshots. */
    private List<String> tablesFoundBySearch(int index) throws Exception {
        Path kv = cluster.remoteFolder().resolve("kv");
        String command =
                linesOfReleaseNotes("grep ").get(index).replace("/mnt/fluss-remote/kv", ".");
        Process grep = new ProcessBuilder("sh", "-c", command).directory(kv.toFile()).start();
        // Each path starts with ./<database>/<table>-<id>.
        return new String(grep.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
                .lines()
                .map(path -> path.split("[/-]")[2])
                .collect(Collectors.toList());
    }

    @Test
    void oneCanGoBack() throws Exception {
        startOn(Dist.CURRENT);
        SampleTable erased = load("erased");
        SampleTable stopped = load("stopped");
        String erasure = admin.compact(reclaim(erased).withOptions("erase=true")).get();
        operations.awaitSuccess(erasure);
        String listed = admin.compact(CompactionRequest.tables("shop.e*", RECLAIM)).get();
        operations.awaitSuccess(listed);
        String cancelled = stopWithSavedWork(stopped, CRAWL);
        admin.scheduleCompaction("daily", reclaim(erased).withOptions("every=1d")).get();
        operations.awaitSchedule("daily", "has run", it -> it.getLastSuccessTime().isPresent());
        operations.dropSchedules();

        for (FlussServer server : cluster.flussServers()) {
            restartOn(Dist.EARLIER, server);
        }

        Cli.start(Dist.EARLIER, cluster, "servers").exitsWith(0);
        assertThat(operations.ids()).contains(erasure, cancelled).doesNotContain(listed);
        finish(cancelled);
        for (SampleTable table : tables) {
            assertReclaimed(table);
        }
    }

    private SampleTable load(String name) throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("shop", name), BUCKETS);
        operations.loadDeep(table, ROWS);
        tables.add(table);
        return table;
    }

    private static CompactionRequest reclaim(SampleTable table) {
        return CompactionRequest.table(table.path(), RECLAIM);
    }

    private String start(SampleTable table, String options, CompactionStatus status)
            throws Exception {
        String id = admin.compact(reclaim(table).withOptions(options)).get();
        operations.awaitHeldByRate(id);
        if (status == CompactionStatus.PAUSED) {
            admin.pauseCompaction(id).get();
        }
        operations.awaitStatus(id, status);
        return id;
    }

    private String stopWithSavedWork(SampleTable table, String options) throws Exception {
        String id = start(table, options, CompactionStatus.PAUSED);
        operations.cancelActive();
        assertThat(admin.getCompaction(id).get().getBytesWritten().orElseThrow()).isPositive();
        return id;
    }

    /** As the manual says: let it end, and continue the buckets that a restart has failed. */
    private void finish(String id) throws Exception {
        if (!admin.getCompaction(id).get().hasEnded()) {
            admin.setCompaction(id, "rate=unlimited").get();
            admin.resumeCompaction(id).get();
        }
        assertThat(operations.awaitEnd(id).getTotal()).isEqualTo(BUCKETS);
        assertThat(admin.listCompactionBuckets(id).get())
                .flatMap(bucket -> bucket.getError().stream().collect(Collectors.toList()))
                .allSatisfy(error -> assertThat(error.toString()).contains("INTERRUPTED"));
        if (admin.getCompaction(id).get().getStatus() != CompactionStatus.SUCCEEDED) {
            operations.run(CompactionRequest.continuing(id));
        }
    }

    private void restartOn(Dist dist, FlussServer server) throws Exception {
        server.setDist(dist);
        server.restart();
        cluster.awaitRunningServersKnown();
        for (SampleTable table : tables) {
            table.awaitLeaders();
            table.upsert(IntStream.of(1), 1);
            assertThat(table.wrongRows()).isEmpty();
        }
        Wait.until(
                "every server is ready",
                () -> admin.listCompactionServers().get(),
                all -> all.stream().filter(it -> it.getStatus().equals("READY")).count() == 3);
    }

    private void assertSchedulesAreRefusedNaming(List<FlussServer> old) throws Exception {
        String names =
                cluster.flussServers().stream()
                        .filter(old::contains)
                        .map(server -> server.toString().replace("tablet-server-", "server "))
                        .map(name -> name.replace("coordinator", "the coordinator"))
                        .collect(Collectors.joining(", "));
        String refusal = "a newer Dredge on " + names + ".";
        assertThat(failureOf(admin.scheduleCompaction("once", reclaim(tables.get(0)))))
                .hasMessageContaining(refusal);
        assertThat(Cli.start(cluster, "schedule", "add", "once", "--all").exitsWith(2).err())
                .contains(refusal);
    }

    /** As the earlier command shows it. */
    private List<JsonNode> history(List<String> ids) throws Exception {
        List<JsonNode> documents = new ArrayList<>();
        for (String id : ids) {
            for (String command : List.of("get", "buckets")) {
                Cli run = Cli.start(Dist.EARLIER, cluster, command, id, "--json");
                documents.add(run.exitsWith(0).json());
            }
        }
        return documents;
    }

    private static void assertKept(List<JsonNode> before, List<JsonNode> after) {
        IntStream.range(0, before.size()).forEach(i -> assertKept("", before.get(i), after.get(i)));
    }

    private static void assertKept(String path, JsonNode before, JsonNode after) {
        if (before.isObject()) {
            before.fieldNames()
                    .forEachRemaining(name -> assertKept(name, before.get(name), after.path(name)));
        } else if (before.isArray()) {
            assertThat(after.size()).as(path).isEqualTo(before.size());
            IntStream.range(0, before.size())
                    .forEach(i -> assertKept(path, before.get(i), after.get(i)));
        } else if (!path.equals("observed_time")) {
            assertThat(after.toString()).as(path).isEqualTo(before.toString());
        }
    }

    private static void assertReclaimed(SampleTable table) throws Exception {
        assertThat(table.wrongRows()).isEmpty();
        List<Snapshot> snapshots = table.latestSnapshots();
        assertThat(snapshots).hasSize(BUCKETS).allMatch(snapshot -> snapshot.tombstones() == 0);
    }
}
