package dev.dredge.faults;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.ScheduleStatus.DONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.ScheduleInfo;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** "Migrate the cluster", as one statement. */
class ScheduleFaultTest {
    private static final String NAME = "migration";

    @Test
    void aMigrationFinishesByItselfThroughShortDeadlinesAndKills() throws Exception {
        try (LocalCluster cluster = new LocalCluster("schedule", 1)) {
            cluster.withSmallFiles()
                    .set("kv.snapshot.interval", "365d")
                    .set("kv.rocksdb.compression.per.level", "LZ4")
                    .set("dredge.control-interval", "100ms")
                    .set("dredge.retention.time", "1s")
                    .set("dredge.cleanup-interval", "1s")
                    .start();
            CompactionAdmin admin = cluster.compactions();
            Operations operations = new Operations(cluster);
            FlussServer server = cluster.tabletServers().get(0);
            SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 3);
            table.upsert(IntStream.range(0, 30_000), 0);
            admin.compact(CompactionRequest.cluster(RECLAIM)).get();
            Wait.until(
                    "it is sorted and has expired", () -> admin.listCompactions().get().isEmpty());
            assertThat(compressions(table)).containsOnly("LZ4");
            server.set("kv.rocksdb.compression.per.level", "ZSTD");
            server.restart();
            table.awaitLeaders();

            String options = "rate=1mb,timeout=1500ms";
            admin.scheduleCompaction(NAME, CompactionRequest.cluster(MIGRATE).withOptions(options))
                    .get();
            for (FlussServer killed : List.of(server, cluster.coordinator())) {
                String before = operations.schedule(NAME).getOperationId().orElse("");
                operations.awaitSchedule(
                        NAME,
                        "starts another operation",
                        it -> !it.getOperationId().orElse("").equals(before));
                Wait.until(
                        "a bucket runs",
                        () ->
                                admin.listCompactions().get().stream()
                                        .anyMatch(it -> it.getRunning() > 0));
                killed.kill();
                cluster.start();
            }

            ScheduleInfo done =
                    operations.awaitSchedule(NAME, "is done", it -> it.getStatus() == DONE);
            assertThat(done.getRounds()).isOne();
            assertThat(cluster.coordinator().log()).contains("CANCELLED at its deadline");
            assertThat(compressions(table)).containsOnly("ZSTD");
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    /** Of the files in Fluss's latest snapshots. */
    private static List<String> compressions(SampleTable table) throws Exception {
        return Snapshot.filesOf(table.latestSnapshots()).stream()
                .map(file -> file.compression)
                .collect(Collectors.toList());
    }
}
