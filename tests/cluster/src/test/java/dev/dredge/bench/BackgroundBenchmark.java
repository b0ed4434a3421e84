package dev.dredge.bench;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** What a run of the background service costs at each threshold, and what it does for a restore. */
class BackgroundBenchmark {
    /** With Fluss's own sizes, few enough that RocksDB leaves their deletion alone. */
    private static final int ROWS = 400_000;

    private static final int ROUNDS = 3;

    private LocalCluster cluster;
    private Operations operations;

    @Test
    void measure() throws Exception {
        try (LocalCluster started = new LocalCluster("bench-background", 1)) {
            cluster = started.set("kv.snapshot.interval", "24h").start();
            operations = new Operations(cluster);
            for (int percent : List.of(10, 30, 50)) {
                SampleTable table = purged(percent, ROWS / 4);
                cost(
                        percent,
                        operations.run(CompactionRequest.table(table.path(), RECLAIM)).get(0));
                cluster.admin().dropTable(table.path(), false).get();
            }

            SampleTable table = purged(90, ROWS);
            double before = restore(table, "before");
            cluster.coordinator().set("dredge.auto.interval", "2s");
            cluster.coordinator().stop();
            cluster.start();
            CompactionInfo automatic =
                    Wait.until(
                            "the service has compacted it",
                            () -> cluster.compactions().listCompactions().get().get(0),
                            latest -> latest.isAutomatic() && latest.hasEnded());
            cost(90, operations.awaitSuccess(automatic.getOperationId()).get(0));
            Figures.row(
                    "restore time, before against after",
                    "",
                    "%.1f times",
                    before / restore(table, "after"));
        }
    }

    /** Sorted, then purged, and in a snapshot. */
    private SampleTable purged(int percent, int rows) throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("bench", "purged_" + percent), 1);
        table.upsert(IntStream.range(0, rows), 0);
        operations.run(CompactionRequest.table(table.path(), RECLAIM));
        table.delete(IntStream.range(0, rows).filter(id -> id % 10 < percent / 10));
        operations.run(CompactionRequest.table(table.path(), MIGRATE));
        return table;
    }

    private static void cost(int percent, BucketInfo bucket) {
        double freed = bucket.getBytesBefore().orElseThrow() - bucket.getBytesAfter().orElseThrow();
        long written = bucket.getBytesWritten().orElseThrow();
        long millis =
                Duration.between(
                                bucket.getStartTime().orElseThrow(),
                                bucket.getEndTime().orElseThrow())
                        .toMillis();
        Figures.row(
                percent + "% of the rows deleted",
                "",
                "%.1f bytes written and uploaded for each freed; %.0f MB/s read and written",
                written / freed,
                (bucket.getBytesRead().orElseThrow() + written) / Figures.MEGABYTE / millis * 1e3);
    }

    private double restore(SampleTable table, String when) throws Exception {
        FlussServer server = cluster.tabletServers().get(0);
        List<Double> millis = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            server.stop();
            cluster.start();
            table.awaitLeaders();
            Matcher took =
                    Pattern.compile("Init kv tablet for .* finish, cost (\\d+) ms")
                            .matcher(server.log());
            assertThat(took.find()).isTrue();
            millis.add(Double.valueOf(took.group(1)));
        }
        Figures.row(
                "restore with 90% deleted, " + when,
                "",
                "%.0f ms for %.0f MB (rounds: %s)",
                Figures.median(millis),
                table.latestSnapshots().get(0).bytes() / Figures.MEGABYTE,
                Figures.all(millis, "%.0f"));
        return Figures.median(millis);
    }
}
