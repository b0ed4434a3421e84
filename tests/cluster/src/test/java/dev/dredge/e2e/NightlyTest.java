package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.SampleTable;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;

/** "Migrate the cluster, but only at night." */
class NightlyTest extends SharedClusterTest {
    private static final int ROWS = 30_000;

    @Test
    void stoppingAndContinuingFiveTimesRewritesLittleMoreThanOneRun() throws Exception {
        SampleTable atOnce = newTable("night", "at_once", 1);
        SampleTable nightly = newTable("night", "nightly", 1);
        operations.loadDeep(atOnce, ROWS);
        operations.loadDeep(nightly, ROWS);
        long oneRun =
                operations
                        .run(CompactionRequest.table(atOnce.path(), RECLAIM))
                        .get(0)
                        .getBytesWritten()
                        .orElseThrow();

        CompactionRequest request = CompactionRequest.table(nightly.path(), RECLAIM);
        long written = 0;
        long firstBytesBefore = -1;
        for (int nights = 0, millis = 700; nights < 5; ) {
            // The rate allows one step a night. A slow machine needs a longer night to get that
            // far.
            CompactionInfo ended =
                    operations.awaitEnd(
                            admin.compact(request.withOptions(CRAWL + ",timeout=" + millis + "ms"))
                                    .get());
            assertThat(ended.getStatus()).isEqualTo(CompactionStatus.CANCELLED);
            assertThat(ended.getEndReason()).contains("DEADLINE");
            request = CompactionRequest.continuing(ended.getOperationId());
            BucketInfo bucket = admin.listCompactionBuckets(ended.getOperationId()).get().get(0);
            if (bucket.getSnapshotId().isEmpty()) {
                millis *= 2;
                continue;
            }
            assertThat(bucket.getBytesWritten().orElseThrow()).isGreaterThan(written);
            written = bucket.getBytesWritten().orElseThrow();
            firstBytesBefore =
                    nights++ == 0 ? bucket.getBytesBefore().orElseThrow() : firstBytesBefore;
        }

        List<BucketInfo> last = operations.run(request);
        assertThat(written).isGreaterThan(oneRun / 10);
        assertThat(last.get(0).getBytesBefore()).contains(firstBytesBefore);
        assertThat(last.get(0).getBytesWritten().orElseThrow())
                .isBetween(oneRun * 9 / 10, oneRun * 11 / 10);
        assertThat(operations.snapshotsOf(last).get(0).tombstones()).isZero();
        assertThat(nightly.wrongRows()).isEmpty();
    }

    @Test
    void aSchedulerStopsAtATimeRetriesSafelyAndContinuesOnlyWhatIsLeft() throws Exception {
        newTable("scheduled", "a_quick", 2);
        operations.loadDeep(newTable("scheduled", "b_slow", 2), 8000);
        String stopAt = Instant.now().plusSeconds(4).atZone(ZoneId.of("Asia/Tokyo")).toString();
        String[] tonight = {
            "compact",
            "--database",
            "scheduled",
            "--rate",
            "1 KB/s",
            "--stop-at",
            stopAt,
            "--request-id",
            "first night",
            "--json"
        };

        JsonNode first = Cli.start(cluster, tonight).exitsWith(3).json();
        String id = first.get("operation_id").asText();
        assertThat(first.get("end_reason").asText()).isEqualTo("DEADLINE");
        assertThat(first.get("succeeded").asInt()).isEqualTo(2);
        assertThat(Cli.start(cluster, tonight).exitsWith(3).json().get("operation_id").asText())
                .isEqualTo(id);
        assertThat(Cli.start(cluster, "compact", "--all", "--stop-at", stopAt).exitsWith(2).err())
                .contains("in the past");
        assertThat(Cli.start(cluster, "compact", "--all", "--continue", id).exitsWith(2).err())
                .contains("Leave out the mode and the scope");

        String second =
                Cli.start(cluster, "compact", "--continue", id, "--json")
                        .exitsWith(0)
                        .json()
                        .get("operation_id")
                        .asText();
        assertThat(operations.awaitSuccess(second))
                .extracting(BucketInfo::getTableName)
                .containsExactly("b_slow", "b_slow");
        assertThat(failureOf(admin.compact(CompactionRequest.continuing(second))))
                .hasMessageContaining("Nothing is left");
    }
}
