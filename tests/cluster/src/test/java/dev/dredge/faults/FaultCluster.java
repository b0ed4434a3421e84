package dev.dredge.faults;

import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Three TabletServers that run the jar in dist/ with the {@link Faults} agent. Every table has two
 * replicas, and Fluss spreads a new table's leaders evenly. It stops with the JVM.
 */
final class FaultCluster {
    static final int SERVERS = 3;

    // The servers' ids, by their dredge.task-threads.
    static final int ONE_THREAD = 0;
    static final int TWO_THREADS = 1;
    static final int THREAD_EACH = 2;

    private static final Map<String, FaultCluster> STARTED = new HashMap<>();

    final LocalCluster cluster;
    final List<Faults> faults = new ArrayList<>();

    private FaultCluster(String snapshotInterval) throws Exception {
        cluster =
                new LocalCluster("faults-" + snapshotInterval, SERVERS)
                        .withSmallFiles()
                        .set("default.replication.factor", "2")
                        .set("kv.snapshot.interval", snapshotInterval)
                        .set("kv.snapshot.num-retained", "100")
                        .set("log.replica.fetch.backoff-interval", "100ms")
                        .set("log.replica.max-lag-time", "10s")
                        .set("dredge.control-interval", "100ms");
        cluster.tabletServers().get(TWO_THREADS).set("dredge.task-threads", "2");
        cluster.tabletServers().get(THREAD_EACH).set("dredge.task-threads", "-1");
        for (FlussServer server : cluster.tabletServers()) {
            faults.add(new Faults(server));
        }
        cluster.start();
    }

    static FaultCluster shared(String snapshotInterval) throws Exception {
        if (!STARTED.containsKey(snapshotInterval)) {
            STARTED.put(snapshotInterval, new FaultCluster(snapshotInterval));
        }
        return STARTED.get(snapshotInterval);
    }
}
