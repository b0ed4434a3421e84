package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.TableInspection;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Options that choose buckets by what they hold, or by where they are. */
class SelectorTest extends SharedClusterTest {
    private static final int ROWS = 4000;

    /** Fluss takes no snapshot there, so each new one shows that Dredge was in that bucket. */
    @Test
    void gainAndIdlenessChooseTheirBucketsAndLeaveTheOthersAlone() throws Exception {
        LocalCluster quiet = QuietCluster.shared().cluster;
        CompactionAdmin quietAdmin = quiet.compactions();
        Operations there = new Operations(quiet);
        SampleTable dirty = new SampleTable(quiet, TablePath.of("gain", "dirty"), 1);
        SampleTable clean = new SampleTable(quiet, TablePath.of("gain", "clean"), 1);
        dirty.upsert(IntStream.range(0, ROWS), 0);
        clean.upsert(IntStream.range(0, ROWS), 0);
        CompactionRequest all = CompactionRequest.database("gain", RECLAIM);
        there.run(all);
        String untouched = clean.latestSnapshots().get(0).toString();
        Instant between = Instant.now().plusSeconds(1);
        Thread.sleep(2000);
        dirty.delete(IntStream.range(0, ROWS).filter(id -> id % 2 == 0));

        long idleMillis = Duration.between(between, Instant.now()).toMillis();
        assertThat(quietAdmin.inspect(all.withOptions("idle-for=" + idleMillis + "ms")).get())
                .singleElement()
                .matches(row -> row.getLastWriteTime().orElseThrow().isBefore(between))
                .matches(row -> row.getTableName().equals("clean"));
        String none = quietAdmin.compact(all.withOptions("min-gain=20%,idle-for=1h")).get();
        CompactionInfo empty = there.awaitEnd(none);
        assertThat(empty.getStatus()).isEqualTo(CompactionStatus.SUCCEEDED);
        assertThat(empty.getTotal()).isZero();
        assertThat(empty.getLeftOutReasons()).contains("2 written within idle-for");

        assertThat(
                        Cli.start(quiet, "compact", "--database", "gain", "--min-gain", "20 %")
                                .exitsWith(0)
                                .out())
                .contains("1: 1 succeeded", "left out   1 below min-gain");
        assertThat(dirty.latestSnapshots().get(0).entries()).isEqualTo(ROWS / 2);
        assertThat(clean.latestSnapshots().get(0)).hasToString(untouched);
        assertThat(dirty.wrongRows()).isEmpty();
    }

    @Test
    void bucketsAreListedAndChosenByNumberAndByLeader() throws Exception {
        SampleTable table = newTable("places", "orders", 4);
        newTable("places", "audit", 2);
        table.upsert(IntStream.range(0, ROWS), 0);
        CompactionRequest request = CompactionRequest.tables("places.*, !places.audit", RECLAIM);

        List<TableInspection> buckets = admin.inspect(request.withOptions("by=bucket")).get();
        assertThat(buckets)
                .extracting(row -> row.getBucket().orElseThrow())
                .containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThat(admin.inspect(request.withOptions("by=server")).get())
                .extracting(TableInspection::getBuckets)
                .containsExactly(2L, 2L);

        String id = admin.compact(request.withOptions("server=1")).get();
        assertThat(operations.awaitSuccess(id))
                .hasSize(2)
                .allMatch(bucket -> bucket.getServerId().orElseThrow() == 1);
        CompactionInfo ended = admin.getCompaction(id).get();
        assertThat(ended.getLeftOut()).isEqualTo(4);
        assertThat(ended.getLeftOutReasons())
                .contains("2 in excluded tables, 2 led by other servers");
        assertThat(operations.run(request.withOptions("bucket=3 1")))
                .extracting(BucketInfo::getBucket)
                .containsExactly(1, 3);

        String[] inspect = {
            "inspect",
            "--table",
            "places.*",
            "--exclude",
            "places.audit",
            "--bucket",
            "0,2",
            "--by",
            "bucket"
        };
        assertThat(Cli.start(cluster, inspect).exitsWith(0).out())
                .contains("places.orders bucket 2 on server", "2 with other numbers")
                .doesNotContain("bucket 1", "places.audit");
    }
}
