package dev.dredge.bench;

import static dev.dredge.bench.Figures.MEGABYTE;

import dev.dredge.CompactionInfo;
import dev.dredge.faults.Processes;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Efficiency on buckets of 100 MB, and what a task thread costs. */
class LargeBucketsBenchmark {
    private static final int BUCKETS = 4;

    @Test
    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-large", 1)) {
            FlussServer server = cluster.tabletServers().get(0);
            IdleBenchmark.fixHeap(server);
            LargeTable large = new LargeTable(cluster.start(), BUCKETS);
            large.reclaim();

            List<Double> efficiencies = new ArrayList<>();
            double megabytes = 0;
            for (int round = 0; round < 3; round++) {
                CompactionInfo ended = large.reclaim();
                efficiencies.add(ended.getEfficiency().orElseThrow());
                megabytes = ended.getBytesAfter().orElseThrow() / MEGABYTE / BUCKETS;
            }
            Figures.row(
                    "efficiency, buckets of 100 MB",
                    "at least 0.95",
                    "%.3f (rounds: %s; %.0f MB each)",
                    Figures.median(efficiencies),
                    Figures.all(efficiencies, "%.3f"),
                    megabytes);

            cluster.set("tablet-server.controlled-shutdown.max-retries", "1");
            for (int threads : List.of(1, BUCKETS)) {
                // A new process, whose allocator has no freed memory to reuse.
                server.set("dredge.task-threads", Integer.toString(threads));
                server.stop();
                cluster.start();
                large.table.awaitLeaders();
                measurePeaks(cluster, large, threads);
            }
        }
    }

    private static void measurePeaks(LocalCluster cluster, LargeTable large, int threads)
            throws Exception {
        FlussServer server = cluster.tabletServers().get(0);
        large.scatterDeletes();
        long memoryBefore = Processes.residentBytes(server);
        long diskBefore = databaseBytes(server.dataFolder().toFile());
        long memory = memoryBefore;
        long disk = diskBefore;
        String id = large.startReclaim(null);
        CompletableFuture<?> end = cluster.compactions().awaitCompaction(id);
        while (!end.isDone()) {
            memory = Math.max(memory, Processes.residentBytes(server));
            disk = Math.max(disk, databaseBytes(server.dataFolder().toFile()));
            Thread.sleep(20);
        }
        large.awaitSuccess(id);
        Figures.row(
                "peak extra memory and disk, task-threads " + threads,
                "",
                "%.0f MB of memory, %.0f MB of disk",
                (memory - memoryBefore) / MEGABYTE,
                (disk - diskBefore) / MEGABYTE);
    }

    /** Leaves out the logs, and the snapshots' hard links. */
    private static long databaseBytes(File file) {
        File[] children = file.listFiles();
        if (children == null) {
            return file.getParent().endsWith("/db") ? file.length() : 0;
        }
        return Arrays.stream(children).mapToLong(LargeBucketsBenchmark::databaseBytes).sum();
    }
}
