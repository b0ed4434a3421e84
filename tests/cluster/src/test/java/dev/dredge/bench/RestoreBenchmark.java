package dev.dredge.bench;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/**
 * How long a new leader takes to restore a purged bucket, before and after the background service.
 */
class RestoreBenchmark {
    private static final int ROWS = 1_500_000;
    private static final int ROUNDS = 3;

    @Test
    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-restore", 1)) {
            cluster.set("kv.snapshot.interval", "24h")
                    .set("tablet-server.controlled-shutdown.max-retries", "1")
                    .start();
            SampleTable table = new SampleTable(cluster, TablePath.of("bench", "purged"), 1);
            table.upsert(IntStream.range(0, ROWS), 0);
            new Operations(cluster).run(CompactionRequest.table(table.path(), RECLAIM));
            table.delete(IntStream.range(0, ROWS).filter(id -> id % 10 != 0));
            new Operations(cluster).run(CompactionRequest.table(table.path(), MIGRATE));
            double before = measure(cluster, table, "before");

            cluster.coordinator().set("dredge.auto.interval", "2s");
            cluster.coordinator().restart();
            Wait.until(
                    "the service has compacted it",
                    () -> cluster.compactions().listCompactions().get().get(0),
                    latest -> latest.isAutomatic() && latest.hasEnded());
            double after = measure(cluster, table, "after");
            Figures.row("restore time, before against after", "", "%.1f times", before / after);
        }
    }

    private static double measure(LocalCluster cluster, SampleTable table, String when)
            throws Exception {
        List<Double> millis = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            restart(cluster, table);
            Matcher took =
                    Pattern.compile("Init kv tablet for .* finish, cost (\\d+) ms")
                            .matcher(cluster.tabletServers().get(0).log());
            assertThat(took.find()).isTrue();
            millis.add(Double.valueOf(took.group(1)));
        }
        Figures.row(
                "restore of a bucket with 90% deleted, " + when,
                "",
                "%.0f ms for %.0f MB (rounds: %s)",
                Figures.median(millis),
                table.latestSnapshots().get(0).bytes() / Figures.MEGABYTE,
                Figures.all(millis, "%.0f"));
        return Figures.median(millis);
    }

    private static void restart(LocalCluster cluster, SampleTable table) throws Exception {
        cluster.tabletServers().get(0).stop();
        cluster.start();
        table.awaitLeaders();
    }
}
