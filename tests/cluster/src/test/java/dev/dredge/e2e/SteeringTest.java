package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionInfo;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** "It is 3 a.m.", from the command line. */
class SteeringTest extends SharedClusterTest {
    @Test
    void anOperationIsWatchedLeftPausedSpedUpAndResumed() throws Exception {
        SampleTable table = newTable("steering", "orders", 4);
        operations.loadDeep(table, 16_000);
        Cli compact = Cli.start(cluster, "compact", "--table", "steering.orders", "--rate", "1kb");
        Wait.until("the command waits", () -> compact.err().contains("buckets"));
        String id = operations.ids().get(0);
        assertThat(compact.pressCtrlC().exitsWith(130).err())
                .contains("dredge cluster watch " + id, "dredge cluster cancel " + id);

        operations.awaitHeldByRate(id);
        CompactionInfo running =
                Wait.until(
                        "there is a pace",
                        () -> admin.getCompaction(id).get(),
                        now -> now.getEstimatedEndTime().isPresent());
        assertThat(running.getBytesDone().orElseThrow()).isPositive();
        assertThat(running.getBytesPerSecond().orElseThrow()).isPositive();
        // Two servers, at 1 KB a second each, must at least read what is left.
        long seconds = running.getBytesRemaining().orElseThrow() / 2048;
        assertThat(running.getEstimatedEndTime().orElseThrow())
                .isAfter(running.getObservedTime().orElseThrow().plusSeconds(seconds));
        assertThat(Cli.start(cluster, "watch", id, "--wait", "200ms").exitsWith(3).out())
                .containsPattern("done, about .* left, .*/s, ETA \\d")
                .containsPattern("bucket \\d on server \\d: WAITING \\d+% for \\d+ s \\(the rate");
        assertThat(Cli.start(cluster, "compact", "--all").exitsWith(4).err()).contains(id);

        assertThat(Cli.start(cluster, "pause", id).exitsWith(0).out()).contains("PAUSED");
        assertThat(Cli.start(cluster, "compact", "--all").exitsWith(4).err()).contains("resume it");
        assertThat(Cli.start(cluster, "watch", id, "--wait", "200ms").exitsWith(3).err())
                .contains("dredge cluster resume " + id);
        CompactionInfo paused = admin.getCompaction(id).get();
        assertThat(paused.getCurrentExecutions())
                .allMatch(bucket -> bucket.getWaitingReason().orElseThrow().contains("paused"))
                .anyMatch(bucket -> bucket.getSnapshotId().isPresent());
        assertThat(Cli.start(cluster, "set", id, "timeout=1h").exitsWith(2).err())
                .contains("Only the rate");
        Cli.start(cluster, "set", id, "rate=unlimited").exitsWith(0);
        // Fluss's own snapshots go on meanwhile, and waiting for them gives the work time to
        // misbehave.
        table.upsert(IntStream.range(0, 100), 1);
        table.awaitSnapshots();
        CompactionInfo later = admin.getCompaction(id).get();
        assertThat(later.getStatus()).isEqualTo(CompactionStatus.PAUSED);
        assertThat(later.getBytesRead()).isEqualTo(paused.getBytesRead());

        Cli.start(cluster, "resume", id).exitsWith(0);
        assertThat(Cli.start(cluster, "watch", id).exitsWith(0).out())
                .contains("SUCCEEDED", "4: 4 succeeded");
        assertThat(table.latestSnapshots()).allMatch(snapshot -> snapshot.tombstones() == 0);
        assertThat(table.wrongRows()).isEmpty();
        assertThat(Cli.start(cluster, "resume", id).exitsWith(2).err()).contains("continue=" + id);
        assertThat(Cli.start(cluster, "list").exitsWith(0).out())
                .containsPattern(id + " +RECLAIM +SUCCEEDED +steering.orders +4/4");
        assertThat(Cli.start(cluster, "buckets", id, "--json").exitsWith(0).json().get("buckets"))
                .hasSize(4);
    }

    @Test
    void wrongInputIsRefusedWithTheRightForm() throws Exception {
        Map<List<String>, String> refusals =
                Map.of(
                        List.of("compact"), "--all",
                        List.of("compact", "--all", "--rate", "-5mb"), "such as 50mb",
                        List.of("compact", "--all", "--timeout", "0h"), "such as 4h",
                        List.of("compact", "--all", "--stop-at", "06:00"), "no time zone",
                        List.of("compact", "--all", "--options", "timout=1h"),
                                "Did you mean 'timeout'?",
                        List.of("inspect", "--table", "no.such\u001b[2J"), "not a Fluss name",
                        List.of("get", "latest"), "No operation has the id");
        for (Map.Entry<List<String>, String> refusal : refusals.entrySet()) {
            Cli refused = Cli.start(cluster, refusal.getKey().toArray(String[]::new)).exitsWith(2);
            assertThat(refused.err()).contains(refusal.getValue());
            assertThat(refused.out()).isEmpty();
        }
        assertThat(
                        Cli.start(cluster, "get", "latest", "--json")
                                .exitsWith(2)
                                .json()
                                .at("/error/code")
                                .asText())
                .isEqualTo("OPERATION_NOT_FOUND");
    }

    @Test
    void aServerThatNeverAnswersIsAClearError() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + silent.getLocalPort();
            Cli.start(
                            cluster,
                            "list",
                            "--bootstrap-server",
                            address + "," + cluster.bootstrapServers())
                    .exitsWith(0);
            assertThat(Cli.start(cluster, "list", "--bootstrap-server", address).exitsWith(1).err())
                    .contains("Cannot reach", address);
        }
    }
}
