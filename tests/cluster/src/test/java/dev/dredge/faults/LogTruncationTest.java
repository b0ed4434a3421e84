package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.client.admin.OffsetSpec;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** A killed server cuts its log back to the last checkpoint of its high watermarks. */
class LogTruncationTest {
    private static final int ROWS = 1000;

    @Test
    void aKillJustAfterACompactionKeepsTheLogThatTheSnapshotCovers() throws Exception {
        try (LocalCluster cluster = new LocalCluster("log-truncation", 1)) {
            cluster.set("kv.snapshot.interval", "365d")
                    .set("log.replica.high-watermark.checkpoint-interval", "365d")
                    .start();
            TablePath path = TablePath.of("fluss", "orders");
            SampleTable table = new SampleTable(cluster, path, 1);
            table.upsert(IntStream.range(0, ROWS), 0);
            new Operations(cluster).run(CompactionRequest.table(path, RECLAIM));

            cluster.tabletServers().get(0).kill();
            cluster.start();
            table.awaitLeaders();

            assertThat(table.wrongRows()).isEmpty();
            OffsetSpec end = new OffsetSpec.LatestSpec();
            assertThat(cluster.admin().listOffsets(path, List.of(0), end).bucketResult(0).get())
                    .isEqualTo(ROWS);
        }
    }
}
