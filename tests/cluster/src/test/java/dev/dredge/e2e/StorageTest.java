package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionRequest;
import dev.dredge.OperationReport;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.RemoteStorage;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way of reaching remote storage passes the same test. */
class StorageTest {
    /** An id from 1970. */
    private static final String OLD_ID = "00000000-0001-7000-8000-000000000000";

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;
    private RemoteStorage remote;

    @ParameterizedTest(name = "{0} storage, dredge.storage: {1}")
    @CsvSource({
        "local, auto, with its own client",
        "local, fluss, through Fluss's file system",
        "s3, auto, through Fluss's file system"
    })
    void keepsOperationsThenRemovesThem(String kind, String setting, String way) throws Exception {
        try (LocalCluster started = new LocalCluster("storage-" + kind + "-" + setting, 1)) {
            cluster = kind.equals("s3") ? started.withS3() : started;
            cluster.set("dredge.storage", setting)
                    .set("kv.snapshot.interval", "24h")
                    .set("dredge.retention.operations", "2")
                    .set("dredge.cleanup-interval", "1s")
                    .start();
            admin = cluster.compactions();
            operations = new Operations(cluster);
            remote = cluster.remoteStorage();
            SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 2);
            table.loadAndDeleteHalf(2000);
            CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);

            String first = compact(request.withOptions("request-id=first"));
            table.delete(IntStream.range(0, 100));
            String second = compact(request);
            OperationReport report = admin.reportCompaction(second).get();
            assertThat(report.getOldRemoteFiles()).as("%s", report).isEqualTo(2);
            damagedFilesAffectOnlyTheirOperation(first, second);
            oldOperationsAndOrphansGo(first, request);

            // The buckets come back from the snapshots in this storage.
            cluster.tabletServers().get(0).restart();
            table.awaitLeaders();
            assertThat(table.wrongRows()).isEmpty();
            for (FlussServer server : cluster.flussServers()) {
                assertThat(server.log()).contains("Dredge reaches remote storage " + way);
                assertThat(server.log().lines().filter(line -> line.contains("dredge.server")))
                        .isNotEmpty()
                        .noneMatch(line -> line.contains("test-secret-key"));
            }
        }
    }

    private String compact(CompactionRequest request) throws Exception {
        String id = admin.compact(request).get();
        List<BucketInfo> buckets = operations.awaitSuccess(id);
        assertThat(buckets).hasSize(2).allMatch(bucket -> bucket.getSnapshotId().isPresent());
        assertThat(remote.read(planOf(id))).isPresent();
        return id;
    }

    private void damagedFilesAffectOnlyTheirOperation(String damaged, String other)
            throws Exception {
        String plan = planOf(damaged);
        String whole = remote.read(plan).orElseThrow();

        remote.write(plan, whole.replace("orders", "orderz"));
        assertBucketsFail(damaged, "DAMAGED_RECORD", "checksum");
        remote.write(plan, whole.replace("\"format\":1", "\"format\":9"));
        assertBucketsFail(damaged, "UNKNOWN_FORMAT", "has format 9");
        remote.delete(plan);
        assertBucketsFail(damaged, "DAMAGED_RECORD", "missing");
        remote.write(plan, "");

        assertThat(operations.ids()).containsExactly(other, damaged);
        assertThat(admin.listCompactionBuckets(other).get()).hasSize(2);
    }

    private void assertBucketsFail(String id, String code, String words) {
        CompactionException failure = failureOf(admin.listCompactionBuckets(id));
        assertThat(failure.getCode()).isEqualTo(code);
        assertThat(failure).hasMessageContainingAll(id + "/plan.json", words);
    }

    private void oldOperationsAndOrphansGo(String oldest, CompactionRequest request)
            throws Exception {
        List<String> kept =
                List.of(
                        "dredge/notes/keep.txt",
                        "dredge/keep.txt",
                        "dredge-old/" + OLD_ID + "/plan.json",
                        planOf(OLD_ID + "-copy"),
                        // A plan this young may be about to be claimed.
                        planOf(oldest.substring(0, 24) + "000000000000"));
        for (String path : kept) {
            remote.write(path, "text");
        }
        remote.write(planOf(OLD_ID), "an orphan");

        String newest = compact(request);

        Wait.until("the orphan is gone", () -> remote.read(planOf(OLD_ID)).isEmpty());
        Wait.until("the oldest operation is gone", () -> remote.read(planOf(oldest)).isEmpty());
        assertThat(failureOf(admin.getCompaction(oldest)).getCode())
                .isEqualTo("OPERATION_NOT_FOUND");
        assertThat(operations.ids()).hasSize(2).startsWith(newest);
        assertThat(admin.listCompactionBuckets(newest).get()).hasSize(2);
        for (String path : kept) {
            assertThat(remote.read(path)).as(path).contains("text");
        }
        // Its request id went with the operation.
        assertThat(compact(request.withOptions("request-id=first"))).isNotEqualTo(oldest);
    }

    private static String planOf(String id) {
        return "dredge/" + id + "/plan.json";
    }
}
