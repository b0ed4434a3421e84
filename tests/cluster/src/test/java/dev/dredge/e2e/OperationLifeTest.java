package dev.dredge.e2e;

import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.BucketStatus;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.SampleTable;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;

/** An operation from submission to its end: the one active slot, status, cancel and deadline. */
class OperationLifeTest extends SharedClusterTest {
    private static final int BUCKETS = 4;

    private SampleTable table;
    private CompactionRequest reclaim;

    @BeforeEach
    void loadTable(TestInfo test) throws Exception {
        table = newTable("life", test.getTestMethod().orElseThrow().getName(), BUCKETS);
        operations.loadDeep(table, 8000);
        reclaim = CompactionRequest.table(table.path(), RECLAIM);
    }

    @Test
    void anIdenticalRequestJoinsAndADifferentOneIsRefusedUntilACancel() throws Exception {
        String active = admin.compact(reclaim.withOptions(CRAWL)).get();

        CompactionRequest respelt =
                CompactionRequest.fromText(null, null, table.path().toString(), null)
                        .withOptions(" TIMEOUT = 24h , rate = 1024 ");
        assertThat(admin.compact(respelt).get()).isEqualTo(active);

        for (CompactionRequest different :
                List.of(
                        reclaim,
                        CompactionRequest.table(table.path(), OPTIMIZE).withOptions(CRAWL),
                        CompactionRequest.database("life", RECLAIM).withOptions(CRAWL))) {
            CompactionException refusal = failureOf(admin.compact(different));
            assertThat(refusal.getCode()).isEqualTo("OPERATION_ACTIVE");
            assertThat(refusal).hasMessageContaining(active);
            assertThat(refusal.isRetryable()).isTrue();
        }

        admin.cancelCompaction(active).get();
        CompactionInfo cancelled = operations.awaitEnd(active);
        assertThat(cancelled.getStatus()).isEqualTo(CompactionStatus.CANCELLED);
        assertThat(cancelled.getEndReason()).contains("REQUESTED");
        assertThat(cancelled.getCancelled()).isPositive();
        assertThat(cancelled.getFailed()).isZero();

        String next = admin.compact(reclaim).get();
        assertThat(operations.snapshotsOf(operations.awaitSuccess(next)))
                .allMatch(snapshot -> snapshot.tombstones() == 0);
        assertThat(operations.ids()).startsWith(next, active);
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void identicalRequestsAtOnceStartOneOperation() throws Exception {
        int known = operations.ids().size();

        List<CompletableFuture<String>> calls =
                Stream.generate(() -> admin.compact(reclaim.withOptions(CRAWL)))
                        .limit(6)
                        .collect(Collectors.toList());

        assertThat(calls).extracting(CompletableFuture::join).containsOnly(calls.get(0).get());
        assertThat(operations.ids()).hasSize(known + 1);
    }

    @Test
    void statusShowsTheRunningBucketsOnePerServer() throws Exception {
        String id = admin.compact(reclaim.withOptions(CRAWL)).get();

        CompactionInfo running = operations.awaitHeldByRate(id);

        assertThat(running.getStatus()).isEqualTo(CompactionStatus.RUNNING);
        assertThat(running.getMode()).isEqualTo(RECLAIM);
        assertThat(running.getDatabaseName()).isEqualTo("life");
        assertThat(running.getTableName()).contains(table.path().getTableName());
        assertThat(running.getTotal()).isEqualTo(BUCKETS);
        assertThat(running.getCurrentExecutions())
                .hasSize((int) running.getRunning())
                .allMatch(bucket -> bucket.getStatus() == BucketStatus.RUNNING)
                .extracting(bucket -> bucket.getServerId().orElseThrow())
                .doesNotHaveDuplicates();
        assertThat(admin.listCompactionBuckets(id).get())
                .extracting(BucketInfo::getBucket)
                .containsExactlyInAnyOrder(0, 1, 2, 3);
    }

    @Test
    void aWaitThatRunsOutLeavesTheOperationRunning() throws Exception {
        String id = admin.compact(reclaim.withOptions(CRAWL)).get();

        assertThat(failureOf(admin.awaitCompaction(id, Duration.ofMillis(500))).getCode())
                .isEqualTo("WAIT_TIMED_OUT");

        assertThat(admin.getCompaction(id).get().getStatus())
                .isIn(CompactionStatus.PENDING, CompactionStatus.RUNNING);
    }

    @Test
    void theTimeoutEndsAnOperation() throws Exception {
        String id = admin.compact(reclaim.withOptions(CRAWL + ",timeout=2s")).get();

        CompactionInfo ended = operations.awaitEnd(id);

        assertThat(ended.getStatus()).isEqualTo(CompactionStatus.CANCELLED);
        assertThat(ended.getEndReason()).contains("DEADLINE");
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void cancellingAnEndedOperationHarmsNeitherItNorTheActiveOne() throws Exception {
        String ended = admin.compact(reclaim).get();
        CompactionInfo before = operations.awaitEnd(ended);
        operations.loadDeep(table, 8000);
        String active = admin.compact(reclaim.withOptions(CRAWL)).get();

        CompactionInfo after = admin.cancelCompaction(ended).get();

        assertThat(after.getStatus()).isEqualTo(CompactionStatus.SUCCEEDED);
        assertThat(after.getEndTime()).isEqualTo(before.getEndTime());
        assertThat(operations.awaitHeldByRate(active).getStatus())
                .isEqualTo(CompactionStatus.RUNNING);
    }

    @Test
    void aRepeatedRequestIdStartsNothingEvenAfterTheEnd() throws Exception {
        CompactionRequest nightly = reclaim.withOptions("request-id=nightly-1");
        String id = admin.compact(nightly).get();
        operations.awaitSuccess(id);

        assertThat(admin.compact(nightly).get()).isEqualTo(id);
        assertThat(operations.ids()).startsWith(id);
    }

    @Test
    void aRequestIdNamesOneRequestEvenAfterItsTableIsDropped() throws Exception {
        SampleTable table = newTable("life", "short_lived", 1);
        CompactionRequest request =
                CompactionRequest.table(table.path(), RECLAIM).withOptions("request-id=once");
        String id = admin.compact(request).get();
        operations.awaitSuccess(id);

        assertThat(failureOf(admin.compact(reclaim.withOptions("request-id=once"))))
                .hasMessageContainingAll("different request", id);
        cluster.admin().dropTable(table.path(), false).get();
        assertThat(admin.compact(request).get()).isEqualTo(id);
    }
}
