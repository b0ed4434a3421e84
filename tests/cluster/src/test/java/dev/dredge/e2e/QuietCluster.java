package dev.dredge.e2e;

import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;

/**
 * One TabletServer with three task threads and Prometheus. Only Dredge takes snapshots. It stops
 * with the JVM.
 */
final class QuietCluster {
    static final int THREADS = 3;

    private static QuietCluster shared;

    final LocalCluster cluster = new LocalCluster("quiet", 1);
    final Prometheus coordinator = new Prometheus(cluster.coordinator());
    final Prometheus tabletServer = new Prometheus(cluster.tabletServers().get(0));

    private QuietCluster() throws Exception {
        cluster.withSmallFiles()
                .set("kv.snapshot.interval", "24h")
                .set("dredge.task-threads", Integer.toString(THREADS))
                .set("dredge.control-interval", "100ms")
                .start();
    }

    static QuietCluster shared() throws Exception {
        if (shared == null) {
            shared = new QuietCluster();
        }
        return shared;
    }
}
