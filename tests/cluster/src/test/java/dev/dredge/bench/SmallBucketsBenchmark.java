package dev.dredge.bench;

import static dev.dredge.CompactionMode.RECLAIM;

import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.Faults;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** The cost of the protocol, on buckets that are next to no work. */
class SmallBucketsBenchmark {
    private static final int ROUNDS = 3;
    private static final int ROWS_PER_BUCKET = 30;

    @Test
    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-small", 1)) {
            Faults faults = new Faults(cluster.tabletServers().get(0));
            cluster.set("kv.snapshot.interval", "24h").start();
            SampleTable hundred = new SampleTable(cluster, TablePath.of("bench", "hundred"), 100);
            SampleTable thousand =
                    new SampleTable(cluster, TablePath.of("bench", "thousand"), 1000);
            // Warms the JVMs up, and takes each bucket's first snapshot, which costs more.
            seconds(cluster, hundred, 100);
            seconds(cluster, thousand, 1000);

            List<Double> small = new ArrayList<>();
            List<Double> large = new ArrayList<>();
            List<Double> gaps = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                small.add(seconds(cluster, hundred, 100));
                faults.reset();
                large.add(seconds(cluster, thousand, 1000));
                gaps.addAll(gaps(faults));
            }

            Figures.row(
                    "a server's idle time between two buckets, median",
                    "at most 50 ms",
                    "%.1f ms (p99 %.1f ms)",
                    Figures.median(gaps),
                    Figures.quantile(gaps, 0.99));
            Figures.row(
                    "1,000 small buckets against 100",
                    "at most 11 times",
                    "%.1f times: %.1f s against %.2f s (rounds: %s against %s)",
                    Figures.median(large) / Figures.median(small),
                    Figures.median(large),
                    Figures.median(small),
                    Figures.all(large, "%.1f"),
                    Figures.all(small, "%.2f"));
        }
    }

    private static double seconds(LocalCluster cluster, SampleTable table, int buckets)
            throws Exception {
        table.loadAndDeleteHalf(ROWS_PER_BUCKET * buckets);
        String id =
                cluster.compactions().compact(CompactionRequest.table(table.path(), RECLAIM)).get();
        new Operations(cluster).awaitSuccess(id);
        CompactionInfo ended = cluster.compactions().getCompaction(id).get();
        return Duration.between(ended.getCreateTime(), ended.getEndTime().orElseThrow()).toMillis()
                / 1000.0;
    }

    /** From one bucket's commit to the first look at the next. */
    private static List<Double> gaps(Faults faults) throws Exception {
        List<Faults.Event> commits = faults.trace(Point.COMMIT_ENDED);
        List<Faults.Event> starts = faults.trace(Point.INSPECTION_BEGINS);
        List<Double> gaps = new ArrayList<>();
        for (int next = 1; next < starts.size(); next++) {
            gaps.add(Figures.millis(starts.get(next).nanoTime - commits.get(next - 1).nanoTime));
        }
        return gaps;
    }
}
