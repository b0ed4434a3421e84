package dev.dredge.twin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.dredge.harness.LocalCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.fluss.client.Connection;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Two databases get the same writes, and Dredge compacts one. Fluss's client must not be able to
 * tell them apart.
 *
 * <p>{@code -Ddredge.seeds=7} replays a seed, and {@code -Ddredge.seeds=1-50} runs a range. Fluss
 * takes periodic snapshots under odd seeds, and none under even ones.
 */
class TwinTest {
    private static final Map<String, String> CLIENT_SETTINGS =
            Map.of(
                    "client.writer.batch-timeout", "5ms",
                    "client.writer.batch-size", "128kb",
                    "client.writer.max-inflight-requests-per-bucket", "1",
                    "client.lookup.batch-timeout", "2ms",
                    "client.lookup.max-batch-size", "1024",
                    // A closed scanner's last fetch would hold up its connection for this long.
                    "client.scanner.log.fetch.wait-max-time", "10ms");

    static LongStream seeds() {
        String[] range = System.getProperty("dredge.seeds", "1-2").split("-", 2);
        return LongStream.rangeClosed(
                Long.parseLong(range[0]), Long.parseLong(range[range.length - 1]));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void aCompactedTableReadsLikeItsUntouchedTwin(long seed) {
        List<String> faults = new ArrayList<>();
        // A run that breaks off still shows what it had found.
        assertAll(
                "-Ddredge.seeds=" + seed,
                () -> run(seed, faults),
                () -> assertThat(String.join("\n", faults)).as("faults").isEmpty());
    }

    @SuppressWarnings("try") // Fluss declares that close() throws any Exception.
    private static void run(long seed, List<String> faults) throws Exception {
        try (LocalCluster cluster = new LocalCluster("twin-" + seed, 2)) {
            // Smaller than withSmallFiles(): there are many buckets, and each needs several files.
            cluster.set("kv.rocksdb.writebuffer.size", "64kb")
                    .set("kv.rocksdb.compaction.level.target-file-size-base", "32kb")
                    .set("kv.rocksdb.compaction.level.max-size-level-base", "128kb")
                    .set(
                            "kv.snapshot.interval",
                            Scenario.hasPeriodicSnapshots(seed) ? "2s" : "365d")
                    .set("log.replica.fetch.wait-max-time", "50ms")
                    .set("dredge.task-threads", "2")
                    .set("dredge.control-interval", "100ms")
                    .start();
            try (Connection connection = cluster.connect(CLIENT_SETTINGS)) {
                new Scenario(cluster, connection, seed, faults).run();
            }
        }
    }
}
