package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** A first trial: Fluss's default sizes, and a table so small that it has no file yet. */
class UnflushedTest {
    @Test
    void aSmallTableIsNotTakenForItsMemtable() throws Exception {
        try (LocalCluster cluster = new LocalCluster("unflushed", 1)) {
            cluster.set("kv.snapshot.interval", "365d").start();
            SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 1);
            table.upsert(IntStream.range(0, 1000), 0);
            CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);

            long guess = cluster.compactions().inspect(request).get().get(0).getBytes();

            new Operations(cluster).run(request);
            long bytes = table.latestSnapshots().get(0).bytes();
            assertThat(guess).isBetween(1L, 2 * bytes);

            cluster.tabletServers().get(0).stop();
            assertThat(Cli.start(cluster, "servers").exitsWith(1).out())
                    .contains("No TabletServer is up");
            assertThat(Cli.start(cluster, "status").exitsWith(0).out())
                    .contains("No TabletServer is up");
        }
    }
}
