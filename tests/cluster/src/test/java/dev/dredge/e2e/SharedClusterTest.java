package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Server;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/**
 * The base of tests that leave the servers running. They share one cluster, which stops with the
 * JVM, and each class finds it without tables.
 */
abstract class SharedClusterTest {
    static final Duration SNAPSHOT_INTERVAL = Duration.ofSeconds(2);

    static LocalCluster cluster;
    static CompactionAdmin admin;
    static Operations operations;

    private static final Map<Flink, FlinkSql> SESSIONS = new EnumMap<>(Flink.class);

    @BeforeAll
    static void startClusterOnce() throws Exception {
        if (cluster == null) {
            cluster =
                    new LocalCluster("shared", 2)
                            .withSmallFiles()
                            .set("kv.snapshot.interval", SNAPSHOT_INTERVAL.toSeconds() + "s")
                            .set("dredge.control-interval", "200ms")
                            .start();
            admin = cluster.compactions();
            operations = new Operations(cluster);
        }
    }

    @AfterEach
    void leaveTheClusterIdleAndWhole() throws Exception {
        assertThat(cluster.flussServers()).allMatch(Server::isAlive);
        operations.dropSchedules();
        operations.cancelActive();
    }

    @AfterAll
    static void dropDatabases() throws Exception {
        cluster.dropDatabases();
    }

    static SampleTable newTable(String database, String table, int buckets) throws Exception {
        return new SampleTable(cluster, TablePath.of(database, table), buckets);
    }

    /** A session whose current catalog is the shared cluster's. */
    static FlinkSql flink(Flink version) throws Exception {
        if (!SESSIONS.containsKey(version)) {
            SESSIONS.put(version, cluster.startFlinkWithCatalog(version));
        }
        return SESSIONS.get(version);
    }
}
