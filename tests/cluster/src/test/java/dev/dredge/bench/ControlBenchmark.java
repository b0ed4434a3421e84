package dev.dredge.bench;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.TableInspection;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** How well the estimates hold, and what stopping costs. */
class ControlBenchmark {
    private static final int ROWS = 300_000;
    private static final int NIGHTS = 5;

    /** A third of a table, so that a run takes many steps, with splits and edges to foresee. */
    private static final String BUDGET = "disk-budget=20mb";

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;

    @Test
    void measure() throws Exception {
        try (LocalCluster started = new LocalCluster("bench-control", 1)) {
            // Fluss's own sizes, divided by 32.
            cluster =
                    started.set("kv.rocksdb.writebuffer.size", "2mb")
                            .set("kv.rocksdb.compaction.level.target-file-size-base", "2mb")
                            .set("kv.rocksdb.compaction.level.max-size-level-base", "8mb")
                            .set("kv.snapshot.interval", "24h")
                            .start();
            admin = cluster.compactions();
            operations = new Operations(cluster);
            for (int percent : List.of(10, 30)) {
                SampleTable table = load("deleted_" + percent);
                table.delete(shuffled(percent));
                compare(table, RECLAIM, percent + "% deleted");
            }
            SampleTable updated = load("updated");
            updated.upsert(shuffled(40), 1);
            compare(updated, RECLAIM, "40% overwritten");

            SampleTable mixed = load("mixed");
            mixed.upsert(shuffled(20), 1);
            mixed.delete(IntStream.range(0, ROWS / 4));
            compare(mixed, OPTIMIZE, "20% overwritten, a range of 25% deleted");

            stopAndContinue();
        }
    }

    private void compare(SampleTable table, CompactionMode mode, String what) throws Exception {
        CompactionRequest request = CompactionRequest.table(table.path(), mode).withOptions(BUDGET);
        // Flushes, and gives RocksDB's own compactions the time to end.
        operations.run(CompactionRequest.table(table.path(), MIGRATE));
        TableInspection estimate = admin.inspect(request).get().get(0);
        for (long before = -1; estimate.getBytes() != before; ) {
            before = estimate.getBytes();
            Thread.sleep(3000);
            estimate = admin.inspect(request).get().get(0);
        }
        BucketInfo real = operations.run(request).get(0);
        assertThat(real.getBytesBefore()).as("RocksDB was at rest").contains(estimate.getBytes());
        double before = estimate.getBytes();
        double freed = before - real.getBytesAfter().orElseThrow();
        double rewritten = real.getBytesRead().orElseThrow();
        Figures.row(
                "estimates, " + mode + ", " + what,
                "rewritten within 15%, freed within 25%",
                "%+.1f%% of %.0f MB rewritten, %+.1f%% of %.1f MB freed; the bucket had %.0f MB",
                Figures.percentAbove(estimate.getEstimatedBytesRewritten(), rewritten),
                rewritten / Figures.MEGABYTE,
                Figures.percentAbove(estimate.getEstimatedBytesFreed(), freed),
                freed / Figures.MEGABYTE,
                before / Figures.MEGABYTE);
    }

    private void stopAndContinue() throws Exception {
        List<SampleTable> twins = new ArrayList<>();
        for (String name : List.of("at_once", "nightly")) {
            twins.add(new SampleTable(cluster, TablePath.of("bench", name), 1));
            operations.loadDeep(twins.get(twins.size() - 1), ROWS);
        }
        String rate = "rate=8mb";
        long oneRun =
                operations
                        .run(
                                CompactionRequest.table(twins.get(0).path(), RECLAIM)
                                        .withOptions(rate))
                        .get(0)
                        .getBytesWritten()
                        .orElseThrow();
        CompactionRequest request = CompactionRequest.table(twins.get(1).path(), RECLAIM);
        for (int night = 0; night < NIGHTS; night++) {
            CompactionInfo ended =
                    operations.awaitEnd(
                            admin.compact(request.withOptions(rate + ",timeout=1500ms")).get());
            assertThat(ended.getEndReason()).contains("DEADLINE");
            request = CompactionRequest.continuing(ended.getOperationId());
        }
        long written =
                operations.run(request.withOptions(rate)).get(0).getBytesWritten().orElseThrow();
        Figures.row(
                "stopped and continued five times, against one run",
                "at most 1.10",
                "%.3f (%.1f MB against %.1f MB written)",
                (double) written / oneRun,
                written / Figures.MEGABYTE,
                oneRun / Figures.MEGABYTE);
    }

    private SampleTable load(String name) throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("bench", name), 1);
        table.upsert(IntStream.range(0, ROWS), 0);
        return table;
    }

    private static IntStream shuffled(int percent) {
        return new Random(percent).ints(0, ROWS).distinct().limit(ROWS / 100 * percent);
    }
}
