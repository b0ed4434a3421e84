package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ServerInfo;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.FaultAgent;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** A server says READY only while it can compact. {@code ChangedMembersTest} has every member. */
class ReadinessTest {
    private static final TablePath ORDERS = TablePath.of("shop", "orders");

    @Test
    void aServerThatFailsACheckNamesTheCauseAndFlussRunsOn() throws Exception {
        try (LocalCluster cluster = new LocalCluster("readiness", 4)) {
            List<FlussServer> servers = cluster.tabletServers();
            rename(servers.get(0), "org/apache/fluss/server/replica/Replica#getKvSnapshotManager");
            servers.get(1).set("kv.rocksdb.compaction.style", "FIFO");
            // The Java side of RocksJava stays whole, so only the trial compaction can tell.
            rename(servers.get(2), "org/rocksdb/SstFileReader#newSstFileReader");
            cluster.set("kv.snapshot.interval", "500ms").start();

            List<ServerInfo> listed = cluster.compactions().listCompactionServers().get();
            assertThat(listed)
                    .extracting(ServerInfo::getStatus)
                    .containsExactly("READY", "DISABLED", "DISABLED", "DISABLED", "READY");
            assertThat(listed.get(1).getReason().orElseThrow())
                    .contains("Replica.getKvSnapshotManager()");
            assertThat(listed.get(2).getReason().orElseThrow()).contains("FIFO drops whole files");
            assertThat(listed.get(3).getReason().orElseThrow())
                    .contains("trial compaction", "UnsatisfiedLinkError", "SstFileReader");
            for (FlussServer server : servers) {
                assertThat(server.folder().resolve("tmp"))
                        .isDirectoryNotContaining("glob:**dredge*");
            }

            SampleTable table = new SampleTable(cluster, ORDERS, 4);
            table.loadAndDeleteHalf(600);
            assertThat(table.awaitSnapshots()).hasSize(4);
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    @Test
    void aLinkageErrorLaterOnTurnsDredgeOffAndLeavesFlussItsSnapshots() throws Exception {
        try (LocalCluster cluster = new LocalCluster("unlinked", 3)) {
            new Faults(cluster.tabletServers().get(0)).unlink(Point.STEP_BEGINS);
            new Faults(cluster.tabletServers().get(1)).unlink(Point.COMMIT_BEGINS);
            cluster.set("kv.snapshot.interval", "500ms").start();
            SampleTable table = new SampleTable(cluster, ORDERS, 3);
            table.loadAndDeleteHalf(600);

            String id =
                    cluster.compactions().compact(CompactionRequest.table(ORDERS, RECLAIM)).get();

            assertThat(new Operations(cluster).awaitEnd(id).getStatus())
                    .isEqualTo(CompactionStatus.FAILED);
            List<ServerInfo> listed =
                    Wait.until(
                            "both servers say why they are off",
                            () -> cluster.compactions().listCompactionServers().get().subList(1, 3),
                            all -> all.toString().matches(".*STEP_BEGINS.*COMMIT_BEGINS.*"));
            assertThat(listed).extracting(ServerInfo::getStatus).containsOnly("DISABLED");
            table.upsert(IntStream.range(0, 600), 1);
            assertThat(table.awaitSnapshots()).hasSize(3);
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    private static void rename(FlussServer server, String member) throws Exception {
        new Faults(server);
        server.addJvmFlag("-D" + FaultAgent.RENAME + "=" + member);
    }
}
