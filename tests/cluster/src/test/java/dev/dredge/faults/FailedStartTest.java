package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.CompactionRequest;
import dev.dredge.faults.agent.FaultAgent;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Dredge cannot start on any of these servers, each time for another reason. */
class FailedStartTest {
    @Test
    void flussServesAndEachLogSaysWhy() throws Exception {
        try (LocalCluster cluster = new LocalCluster("failed-start", 3)) {
            List<FlussServer> servers = cluster.flussServers();
            servers.get(0).set("dredge.control-interval", "soon");
            servers.get(1).set("dredge.task-threads", "0");
            Libraries.replace(servers.get(2), libraryOfAnotherMachine());
            new Faults(servers.get(3));
            String member =
                    "org/apache/fluss/server/kv/snapshot/PeriodicSnapshotManager#scheduledTask";
            servers.get(3).addJvmFlag("-D" + FaultAgent.RENAME + "=" + member);
            cluster.set("default.replication.factor", "2").set("kv.snapshot.interval", "500ms");
            cluster.start();

            assertThat(whyOff(servers.get(0))).contains("dredge.control-interval", "soon");
            assertThat(whyOff(servers.get(1))).contains("dredge.task-threads must be 1 to 64", "0");
            assertThat(whyOff(servers.get(2))).contains("Cannot load", "dredge.native-dir");
            assertThat(whyOff(servers.get(3))).contains("PeriodicSnapshotManager.scheduledTask");

            SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 3);
            table.loadAndDeleteHalf(600);
            assertThat(table.awaitSnapshots()).hasSize(3);
            assertThat(table.wrongRows()).isEmpty();
            assertThatThrownBy(
                            cluster.compactions().compact(CompactionRequest.cluster(RECLAIM))::get)
                    .hasMessageContaining("Dredge is off on the server");
        }
    }

    /** The real library's first page, with an ELF machine type that no Linux has. */
    private static byte[] libraryOfAnotherMachine() throws Exception {
        byte[] real = Files.readAllBytes(Path.of(System.getProperty("dredge.library")));
        byte[] library = Arrays.copyOf(real, 4096);
        Arrays.fill(library, 18, 20, (byte) 0x7f);
        return library;
    }

    private static String whyOff(FlussServer server) throws Exception {
        return server.log()
                .lines()
                .filter(line -> line.contains("Dredge is off, and Fluss runs without it."))
                .findAny()
                .orElseThrow();
    }
}
