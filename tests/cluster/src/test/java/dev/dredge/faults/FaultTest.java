package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.faults.FaultCluster.SERVERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Server;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/** The base of tests that harm a {@link FaultCluster}. Each finds all of its servers up. */
abstract class FaultTest {
    static final int DEEP_ROWS = 7000;

    LocalCluster cluster;
    List<Faults> allFaults;
    CompactionAdmin admin;
    Operations operations;

    /** In a database of the test's own. */
    TablePath path;

    SampleTable table;
    private Traffic traffic;

    /** Each snapshot flushes, and enough flushes make RocksDB do the work that a test expects. */
    String snapshotInterval() {
        return "24h";
    }

    @BeforeEach
    void joinCluster(TestInfo test) throws Exception {
        FaultCluster shared = FaultCluster.shared(snapshotInterval());
        cluster = shared.cluster;
        allFaults = shared.faults;
        admin = cluster.compactions();
        operations = new Operations(cluster);
        path = TablePath.of(test.getTestMethod().orElseThrow().getName(), "orders");
    }

    @AfterEach
    void mendCluster() throws Exception {
        boolean wereAllUp = cluster.flussServers().stream().allMatch(Server::isAlive);
        releaseAll();
        cluster.start();
        operations.cancelActive();
        try {
            stopTraffic();
        } finally {
            cluster.admin().dropDatabase(path.getDatabaseName(), true, true).get();
            forgetTraces();
        }
        assertThat(wereAllUp).as("no server died by itself").isTrue();
    }

    FlussServer server(int id) {
        return cluster.tabletServers().get(id);
    }

    Faults faults(int server) {
        return allFaults.get(server);
    }

    void holdEverywhere(Point point) throws IOException {
        for (Faults faults : allFaults) {
            faults.holdAll(point);
        }
    }

    void releaseAll() throws IOException {
        for (Faults faults : allFaults) {
            faults.release();
        }
    }

    List<Faults.Event> traceEverywhere(Point point) throws IOException {
        List<Faults.Event> events = new ArrayList<>();
        for (Faults faults : allFaults) {
            events.addAll(faults.trace(point));
        }
        return events;
    }

    void forgetTraces() throws IOException {
        for (Faults faults : allFaults) {
            faults.reset();
        }
    }

    /** Creates the test's table, with half of its rows deleted. */
    void load(int buckets, int rows) throws Exception {
        table = new SampleTable(cluster, path, buckets);
        table.loadAndDeleteHalf(rows);
    }

    /** As {@link #load}, with small buckets that are then written to until the test checks them. */
    void loadAndKeepWriting(int bucketsPerServer) throws Exception {
        int buckets = SERVERS * bucketsPerServer;
        load(buckets, 200 * buckets);
        keepWriting(200 * buckets);
    }

    /** Buckets of several levels and steps, with too few files in L0 for RocksDB to start on. */
    List<Snapshot> loadDeep(int buckets) throws Exception {
        table = new SampleTable(cluster, path, buckets);
        return operations.snapshotsOf(operations.loadDeep(table, buckets * DEEP_ROWS));
    }

    void keepWriting(int rows) {
        traffic = new Traffic(table, rows);
    }

    void stopTraffic() throws Exception {
        if (traffic != null) {
            traffic.stop();
        }
    }

    String reclaim() throws Exception {
        return reclaim(null);
    }

    String reclaim(String options) throws Exception {
        return admin.compact(CompactionRequest.table(path, RECLAIM).withOptions(options)).get();
    }

    /** Waits for the end, and checks that no bucket ran twice and each success has its snapshot. */
    Outcomes outcomes(String id) throws Exception {
        operations.awaitEnd(id);
        Outcomes outcomes = new Outcomes(admin.listCompactionBuckets(id).get());
        assertThat(traceEverywhere(Point.INSPECTION_BEGINS))
                .extracting(event -> event.folder.getParent().getFileName() + "/" + event.bucket())
                .doesNotHaveDuplicates();
        for (Snapshot snapshot : operations.snapshotsOf(outcomes.with("SUCCEEDED"))) {
            assertThat(snapshot.tombstones()).as("%s", snapshot).isZero();
        }
        return outcomes;
    }

    /** Begins a test's next operation, which may run the buckets again. */
    String reclaimAgain(String options) throws Exception {
        forgetTraces();
        return reclaim(options);
    }

    /** The fault has cost no row, and has left nothing in the way of a new operation. */
    void assertRecovered() throws Exception {
        table.awaitLeaders();
        assertThat(outcomes(reclaimAgain(null)).all()).containsOnly("SUCCEEDED");
        stopTraffic();
        assertThat(table.wrongRows()).isEmpty();
    }

    /** Skips the first {@code from} characters of the log. */
    static void awaitLogged(Server server, int from, String words) throws Exception {
        Wait.until(server + " logs '" + words + "'", () -> server.log().indexOf(words, from) >= 0);
    }

    long countLogged(String words) throws IOException {
        long count = 0;
        for (FlussServer server : cluster.tabletServers()) {
            count += server.log().lines().filter(line -> line.contains(words)).count();
        }
        return count;
    }

    Path remoteDatabaseFolder() {
        return cluster.remoteFolder().resolve("kv").resolve(path.getDatabaseName());
    }
}
