package dev.dredge.bench;

import static dev.dredge.bench.Figures.MEGABYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionInfo;
import dev.dredge.harness.LocalCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What clients feel of a RECLAIM at a quarter of its full speed. */
class TrafficBenchmark {
    private static final int ROUNDS = 5;
    private static final int BATCH_ROWS = 500;
    private static final int QUIET_SECONDS = 12;

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private LargeTable large;

    @Test
    void measure() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-traffic", 1).start()) {
            large = new LargeTable(cluster, 2);
            large.reclaim();
            double fullSpeed = bytesPerSecond(large.reclaim());
            String rate = "rate=" + (long) (fullSpeed / 4 / 1024) + "kb";
            during(seconds(3));

            List<Round> quiet = new ArrayList<>();
            List<Round> busy = new ArrayList<>();
            List<Double> speeds = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                quiet.add(during(seconds(QUIET_SECONDS)));
                String id = large.startReclaim(rate);
                busy.add(during(cluster.compactions().awaitCompaction(id)));
                speeds.add(bytesPerSecond(large.awaitSuccess(id)) / MEGABYTE);
            }

            Figures.row(
                    "speed of RECLAIM, read plus written",
                    "a quarter",
                    "%.0f MB/s at most, %.0f MB/s in the rounds",
                    fullSpeed / MEGABYTE,
                    Figures.median(speeds));
            compare("lookup p99", "ms", quiet, busy, round -> round.lookupP99Millis);
            compare("write throughput", "rows/s", quiet, busy, round -> round.rowsPerSecond);
        } finally {
            threads.shutdownNow();
        }
    }

    private static double bytesPerSecond(CompactionInfo ended) {
        long bytes = ended.getBytesRead().orElseThrow() + ended.getBytesWritten().orElseThrow();
        Duration took = Duration.between(ended.getCreateTime(), ended.getEndTime().orElseThrow());
        return bytes * 1000.0 / took.toMillis();
    }

    private static Future<?> seconds(int seconds) {
        return new CompletableFuture<>().completeOnTimeout(null, seconds, TimeUnit.SECONDS);
    }

    /** One client writes even ids as fast as it can, while another looks up odd ones. */
    private Round during(Future<?> end) throws Exception {
        Random random = new Random();
        int half = large.rows / 2;
        long start = System.nanoTime();
        Future<List<Double>> writes =
                repeat(
                        end,
                        () -> {
                            large.table.upsert(random.ints(BATCH_ROWS, 0, half).map(n -> 2 * n), 1);
                            return null;
                        });
        Future<List<Double>> lookups =
                repeat(
                        end,
                        () -> {
                            List<Integer> id = List.of(2 * random.nextInt(half) + 1);
                            assertThat(large.table.wrongRows(id)).isEmpty();
                            return null;
                        });
        double rows = (double) writes.get().size() * BATCH_ROWS;
        double seconds = Figures.millis(System.nanoTime() - start) / 1000;
        return new Round(Figures.quantile(lookups.get(), 0.99), rows / seconds);
    }

    /** Gives each call's milliseconds. */
    private Future<List<Double>> repeat(Future<?> end, Callable<?> call) {
        return threads.submit(
                () -> {
                    List<Double> times = new ArrayList<>();
                    while (!end.isDone()) {
                        long start = System.nanoTime();
                        call.call();
                        times.add(Figures.millis(System.nanoTime() - start));
                    }
                    return times;
                });
    }

    private static void compare(
            String what,
            String unit,
            List<Round> quiet,
            List<Round> busy,
            Function<Round, Double> figure) {
        List<Double> without = quiet.stream().map(figure).collect(Collectors.toList());
        List<Double> with = busy.stream().map(figure).collect(Collectors.toList());
        Figures.row(
                what + " during a RECLAIM, against none",
                "within 20%",
                "%+.0f%%: %.1f against %.1f %s (rounds: %s against %s)",
                Figures.percentAbove(Figures.median(with), Figures.median(without)),
                Figures.median(with),
                Figures.median(without),
                unit,
                Figures.all(with, "%.1f"),
                Figures.all(without, "%.1f"));
    }

    private static final class Round {
        final double lookupP99Millis;
        final double rowsPerSecond;

        Round(double lookupP99Millis, double rowsPerSecond) {
            this.lookupP99Millis = lookupP99Millis;
            this.rowsPerSecond = rowsPerSecond;
        }
    }
}
