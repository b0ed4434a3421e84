package dev.dredge.bench;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.bench.Figures.MEGABYTE;

import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.Faults;
import dev.dredge.faults.agent.FaultAgent;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What indexes and filters take before and after a MIGRATE to partitioned ones. */
class IndexMemoryBenchmark {
    private static final int BUCKETS = 4;
    private static final int LOOKUPS = 50_000;

    @Test
    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-index", 1)) {
            FlussServer server = cluster.tabletServers().get(0);
            new Faults(server);
            Prometheus metrics = new Prometheus(server);
            LargeTable large = new LargeTable(cluster.start(), BUCKETS);
            large.reclaim();
            server.set(FaultAgent.PARTITIONED, "true");
            server.restart();
            large.table.awaitLeaders();
            print("before", large, metrics);

            new Operations(cluster).run(CompactionRequest.table(large.table.path(), MIGRATE));

            print("after", large, metrics);
        }
    }

    private static void print(String when, LargeTable large, Prometheus metrics) throws Exception {
        List<Integer> ids =
                IntStream.range(0, LOOKUPS)
                        .mapToObj(i -> i * (large.rows / LOOKUPS))
                        .collect(Collectors.toList());
        if (!large.table.wrongRows(ids).isEmpty()) {
            throw new AssertionError("Wrong rows " + when + " the MIGRATE");
        }
        Figures.row(
                "indexes and filters " + when + " MIGRATE; the block caches",
                "-",
                "%.2f MB; %.1f MB",
                megabytes(metrics, "table_rocksdbTableReadersMemory"),
                megabytes(metrics, "table_rocksdbBlockCacheMemory"));
    }

    private static double megabytes(Prometheus metrics, String name) throws Exception {
        return metrics.scrape(name).values().iterator().next() / MEGABYTE;
    }
}
