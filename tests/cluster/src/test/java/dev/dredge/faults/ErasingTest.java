package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.OperationReport;
import dev.dredge.Verdict;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/** The base of tests that hold each verdict against a search of the cluster's bytes. */
abstract class ErasingTest {
    private static final List<Faults> FAULTS = new ArrayList<>();
    private static LocalCluster shared;

    LocalCluster cluster;
    CompactionAdmin admin;
    Operations operations;
    Customers customers;
    private String database;

    /** Nothing is compressed, RocksDB logs all that it can, and Fluss's own timers are quick. */
    static LocalCluster searchable(LocalCluster cluster) {
        return cluster.withSmallFiles()
                .set("kv.rocksdb.compression.per.level", "NO")
                .set("kv.rocksdb.log.level", "DEBUG_LEVEL")
                .set("kv.snapshot.interval", "2s")
                .set("remote.log.task-interval-duration", "500ms")
                .set("log.retention.check-interval", "500ms")
                .set("log.replica.fetch.backoff-interval", "100ms")
                .set("log.replica.max-lag-time", "10s")
                .set("dredge.control-interval", "100ms");
    }

    /** It stops with the JVM. */
    LocalCluster cluster() throws Exception {
        if (shared == null) {
            shared = searchable(new LocalCluster("erasure", 3));
            for (FlussServer server : shared.tabletServers()) {
                FAULTS.add(new Faults(server));
            }
            shared.start();
        }
        return shared;
    }

    @BeforeEach
    void joinCluster(TestInfo test) throws Exception {
        cluster = cluster();
        admin = cluster.compactions();
        operations = new Operations(cluster);
        database = test.getTestMethod().orElseThrow().getName();
    }

    @AfterEach
    void mendCluster() throws Exception {
        for (Faults faults : FAULTS) {
            faults.reset();
        }
        cluster.start();
        operations.cancelActive();
        cluster.admin().dropDatabase(database, true, true).get();
    }

    FlussServer server(int id) {
        return cluster.tabletServers().get(id);
    }

    Faults faults(int server) {
        return FAULTS.get(server);
    }

    int leader() throws Exception {
        return Replicas.leaderOf(cluster, customers.firstBucket());
    }

    /** {@code properties} are further names and values, in turn. */
    void load(int buckets, int replicas, String... properties) throws Exception {
        Map<String, String> all = new HashMap<>();
        all.put("table.replication.factor", Integer.toString(replicas));
        for (int i = 0; i < properties.length; i += 2) {
            all.put(properties[i], properties[i + 1]);
        }
        customers = new Customers(cluster, database, buckets, all);
    }

    /** Gracefully. Fluss leaves the folders of the buckets that the server led. */
    void restart(int server) throws Exception {
        server(server).restart();
        awaitInSync();
    }

    void awaitInSync() throws Exception {
        cluster.awaitRunningServersKnown();
        Replicas.awaitInSync(cluster, customers.path);
        customers.awaitEndOffsets();
    }

    String start(String options) throws Exception {
        return admin.compact(CompactionRequest.table(customers.path, RECLAIM).withOptions(options))
                .get();
    }

    String erase() throws Exception {
        String id = start("erase=true");
        operations.awaitSuccess(id);
        return id;
    }

    /** Does what the report of that operation advises. */
    String repeat(String id) throws Exception {
        String again = start(Operations.quotedIn(report(id).toString()));
        operations.awaitSuccess(again);
        return again;
    }

    /** Whatever the verdict says is erased, the search must not find. */
    OperationReport report(String id) throws Exception {
        OperationReport report = admin.reportCompaction(id).get();
        if (report.getVerdict() == Verdict.ERASED) {
            assertThat(customers.filesWithMarkers()).as("%s", report).isEmpty();
        } else if (report.getVerdict() == Verdict.STATE_ERASED) {
            customers.assertOnlyInChangelog();
        }
        return report;
    }

    OperationReport assertVerdict(String id, Verdict verdict, String... words) throws Exception {
        OperationReport report = report(id);
        assertThat(report.getVerdict()).as("%s", report).isEqualTo(verdict);
        assertThat(report.toString()).contains("Verdict: " + verdict);
        List.of(words).forEach(word -> assertThat(report.toString()).contains(word));
        return report;
    }

    void awaitVerdict(String id, Verdict verdict) throws Exception {
        Wait.until("the verdict is " + verdict, () -> report(id), it -> it.getVerdict() == verdict);
    }
}
