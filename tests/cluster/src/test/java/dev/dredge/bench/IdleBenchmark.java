package dev.dredge.bench;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.bench.Figures.MEGABYTE;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.Processes;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** What Dredge costs after an operation has ended, against the same cluster without it. */
class IdleBenchmark {
    private static final int IDLE_SECONDS = 15;

    @Test
    void measure() throws Exception {
        try (LocalCluster with = new LocalCluster("bench-idle", 1);
                LocalCluster without = new LocalCluster("bench-stock", 1)) {
            without.flussServers().forEach(server -> server.setAddOn(false));
            List<SampleTable> tables = new ArrayList<>();
            for (LocalCluster cluster : List.of(with, without)) {
                cluster.flussServers().forEach(IdleBenchmark::fixHeap);
                cluster.set("kv.snapshot.interval", "1s").start();
                SampleTable table = new SampleTable(cluster, TablePath.of("bench", "idle"), 8);
                table.loadAndDeleteHalf(8000);
                table.awaitSnapshots();
                tables.add(table);
            }
            new Operations(with).run(CompactionRequest.cluster(RECLAIM));
            // The operation leaves Fluss one more snapshot to take, which is not idleness yet.
            for (SampleTable table : tables) {
                table.upsert(IntStream.range(0, 800), 1);
                table.awaitSnapshots();
            }
            Thread.sleep(3000);

            long transactions = lastTransaction(with);
            Thread.sleep(IDLE_SECONDS * 1000);
            Figures.row(
                    "no operation active: ZooKeeper writes",
                    "none",
                    "%d in %d s",
                    lastTransaction(with) - transactions,
                    IDLE_SECONDS);
            for (int server = 0; server < 2; server++) {
                FlussServer ours = with.flussServers().get(server);
                long extra = memory(ours) - memory(without.flussServers().get(server));
                Figures.row(
                        "no operation active: extra memory, " + ours,
                        "under 30 MB",
                        "%.1f MB",
                        extra / MEGABYTE);
            }
        }
    }

    /** Resident memory then changes only outside the Java heap. */
    static void fixHeap(FlussServer server) {
        server.addJvmFlag("-Xms1g");
        server.addJvmFlag("-XX:+AlwaysPreTouch");
    }

    private static long memory(FlussServer server) throws Exception {
        return Processes.residentBytes(server) + Processes.liveHeapBytes(server);
    }

    /** ZooKeeper numbers its writes. */
    private static long lastTransaction(LocalCluster cluster) throws Exception {
        String[] address = cluster.zooKeeper().address().split(":");
        try (Socket socket = new Socket(address[0], Integer.parseInt(address[1]))) {
            socket.getOutputStream().write("srvr".getBytes(US_ASCII));
            String status = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            return Long.decode(status.replaceAll("(?s).*Zxid: (\\w+).*", "$1"));
        }
    }
}
