package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.Fluss;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.SstFile;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Standby coordinators, and several remote folders. */
@Tag(Fluss.FROM_1_0)
class NewerFlussTest {
    private static final TablePath ORDERS = TablePath.of("shop", "orders");

    @Test
    void onlyTheCoordinatorThatLeadsFlussRunsOperations() throws Exception {
        try (LocalCluster cluster = new LocalCluster("standby", 1).withSmallFiles()) {
            FlussServer first = cluster.coordinator();
            FlussServer standby = cluster.addStandby();
            standby.set("dredge.auto.interval", "1s");
            // Its Dredge stays off, which leaves the seat to whoever would take it.
            first.setAddOn(false);
            cluster.start();
            standby.start();
            SampleTable table = new SampleTable(cluster, ORDERS, 2);
            table.loadAndDeleteHalf(8000);
            Operations operations = new Operations(cluster);

            String id =
                    cluster.compactions().compact(CompactionRequest.table(ORDERS, RECLAIM)).get();
            Thread.sleep(3000);
            assertThat(cluster.compactions().getCompaction(id).get().getStatus())
                    .isEqualTo(CompactionStatus.PENDING);
            assertThat(standby.log()).contains("stands by").doesNotContain("background service");

            first.stop();

            assertThat(operations.snapshotsOf(operations.awaitSuccess(id)))
                    .allMatch(snapshot -> snapshot.tombstones() == 0);
            Wait.until(
                    "it has looked",
                    () -> standby.log().contains("Schedule 'dredge.auto' is WAITING"));
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    @Test
    void theListOfRemoteFoldersWinsAndADroppedTableIsLookedForInItsOwn() throws Exception {
        try (LocalCluster cluster = new LocalCluster("remote-folders", 1)) {
            Path first = cluster.remoteFolder().resolve("first");
            Path second = cluster.remoteFolder().resolve("second");
            cluster.set("remote.data.dirs", first + "," + second);
            cluster.start();
            Operations operations = new Operations(cluster);
            // Fluss gives tables its folders in turn. Some versions then write elsewhere.
            for (String name : List.of("orders", "users")) {
                new SampleTable(cluster, TablePath.of("shop", name), 1).loadAndDeleteHalf(1000);
            }
            String id =
                    cluster.compactions()
                            .compact(CompactionRequest.database("shop", RECLAIM))
                            .get();
            SstFile file =
                    Snapshot.filesOf(operations.snapshotsOf(operations.awaitSuccess(id))).stream()
                            .max(Comparator.comparing(each -> each.remotePath.startsWith(second)))
                            .orElseThrow();
            assertThat(first.resolve("dredge")).isNotEmptyDirectory();
            assertThat(cluster.remoteFolder().resolve("dredge")).doesNotExist();

            cluster.admin().dropDatabase("shop", false, true).get();
            Wait.until(
                    "the report counts a file that is left in the table's folder",
                    () -> {
                        // Fluss may still be removing the folder.
                        Files.createDirectories(file.remotePath.getParent());
                        Files.writeString(file.remotePath, "left behind");
                        String report = cluster.compactions().reportCompaction(id).get().toJson();
                        return new ObjectMapper()
                                .readTree(report)
                                .findValuesAsText("unreferenced_remote_bytes")
                                .contains(Integer.toString("left behind".length()));
                    });
        }
    }
}
