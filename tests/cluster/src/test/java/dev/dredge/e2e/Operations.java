package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ScheduleInfo;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TableBucket;

/** Steps that many tests take. */
public final class Operations {
    /** At this rate a table from {@link #loadDeep} takes longer than any test. */
    public static final String CRAWL = "rate=1kb";

    private final LocalCluster cluster;
    private final CompactionAdmin admin;

    public Operations(LocalCluster cluster) {
        this.cluster = cluster;
        this.admin = cluster.compactions();
    }

    /**
     * Leaves one sorted level with scattered deletions above it. RocksDB sees no work of its own in
     * that, so it cannot do a RECLAIM's steps first. Gives the buckets of the operation that sorted
     * it.
     */
    public List<BucketInfo> loadDeep(SampleTable table, int rows) throws Exception {
        table.upsert(IntStream.range(0, rows), 0);
        List<BucketInfo> sorted = run(CompactionRequest.table(table.path(), RECLAIM));
        table.delete(IntStream.range(0, rows).filter(id -> id % 50 == 0));
        return sorted;
    }

    /** Runs an operation that must succeed, and gives its buckets. */
    public List<BucketInfo> run(CompactionRequest request) throws Exception {
        return awaitSuccess(admin.compact(request).get());
    }

    public List<BucketInfo> awaitSuccess(String id) throws Exception {
        CompactionInfo ended = awaitEnd(id);
        assertThat(ended.getStatus()).as("%s", ended).isEqualTo(CompactionStatus.SUCCEEDED);
        List<BucketInfo> buckets = admin.listCompactionBuckets(id).get();
        assertThat(buckets).isNotEmpty().hasSize((int) ended.getSucceeded());
        return buckets;
    }

    public ScheduleInfo awaitSchedule(String name, String what, Predicate<ScheduleInfo> passes)
            throws Exception {
        return Wait.until("the schedule " + name + " " + what, () -> schedule(name), passes);
    }

    public ScheduleInfo schedule(String name) throws Exception {
        return admin.listCompactionSchedules().get().stream()
                .filter(schedule -> schedule.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public void dropSchedules() throws Exception {
        for (ScheduleInfo schedule : admin.listCompactionSchedules().get()) {
            admin.dropCompactionSchedule(schedule.getName()).get();
        }
    }

    public CompactionInfo awaitEnd(String id) throws Exception {
        return checkCounts(admin.awaitCompaction(id, Wait.LIMIT).get());
    }

    /**
     * Waits until a {@link #CRAWL} has used up its rate, and so has a bucket that stays running.
     */
    public CompactionInfo awaitHeldByRate(String id) throws Exception {
        return awaitWhileActive(
                id, "a bucket waits for the rate", now -> waiting(now, "rate").isPresent());
    }

    /** Gives a bucket that waits for a reason with these words. */
    public BucketInfo awaitWaiting(String id, String words) throws Exception {
        String what = "a bucket's reason to wait has '" + words + "'";
        return waiting(awaitWhileActive(id, what, now -> waiting(now, words).isPresent()), words)
                .orElseThrow();
    }

    public CompactionInfo awaitStatus(String id, CompactionStatus status) throws Exception {
        return awaitWhileActive(id, "the operation is " + status, now -> now.getStatus() == status);
    }

    public void awaitSucceeded(String id, int buckets) throws Exception {
        awaitWhileActive(
                id, buckets + " buckets have succeeded", now -> now.getSucceeded() >= buckets);
    }

    private CompactionInfo awaitWhileActive(
            String id, String what, Predicate<CompactionInfo> passes) throws Exception {
        return Wait.until(
                what,
                () -> {
                    CompactionInfo now = checkCounts(admin.getCompaction(id).get());
                    assertThat(now.hasEnded()).as("ended too early: %s", now).isFalse();
                    return now;
                },
                passes);
    }

    private static Optional<BucketInfo> waiting(CompactionInfo operation, String words) {
        return operation.getCurrentExecutions().stream()
                .filter(bucket -> bucket.getWaitingReason().orElse("").contains(words))
                .findAny();
    }

    private static CompactionInfo checkCounts(CompactionInfo info) {
        assertThat(
                        info.getPending()
                                + info.getRunning()
                                + info.getSucceeded()
                                + info.getFailed()
                                + info.getCancelled())
                .as("%s", info)
                .isEqualTo(info.getTotal());
        return info;
    }

    /** Sends one request as it is, with no retry, and gives the reply. */
    CompletableFuture<String> send(String json) {
        String name = Base64.getUrlEncoder().withoutPadding().encodeToString(json.getBytes(UTF_8));
        return cluster.admin()
                .getDatabaseInfo("$dredge:" + name)
                .thenApply(info -> info.getDatabaseDescriptor().getComment().orElseThrow());
    }

    /** Newest first. */
    List<String> ids() throws Exception {
        return admin.listCompactions().get().stream()
                .map(CompactionInfo::getOperationId)
                .collect(Collectors.toList());
    }

    /** Frees the cluster's one active slot, so that a failed test does not fail the next. */
    public void cancelActive() throws Exception {
        for (CompactionInfo operation : admin.listCompactions().get()) {
            if (!operation.hasEnded()) {
                admin.cancelCompaction(operation.getOperationId()).get();
                awaitEnd(operation.getOperationId());
            }
        }
    }

    /** Asks Fluss for the snapshots that Dredge says it committed. */
    public List<Snapshot> snapshotsOf(List<BucketInfo> buckets) throws Exception {
        List<Snapshot> snapshots = new ArrayList<>();
        for (BucketInfo bucket : buckets) {
            TableBucket id =
                    new TableBucket(
                            bucket.getTableId(),
                            bucket.getPartitionId().orElse(null),
                            bucket.getBucket());
            snapshots.add(new Snapshot(cluster.admin(), id, bucket.getSnapshotId().orElseThrow()));
        }
        return snapshots;
    }

    /** The options that a message advises, as in "go on with the option 'continue=...'". */
    public static String quotedIn(String message) {
        Matcher advice = Pattern.compile("the option '([^']+)'").matcher(message);
        assertThat(advice.find()).as(message).isTrue();
        return advice.group(1);
    }

    static CompactionException failureOf(CompletableFuture<?> call) {
        return (CompactionException) assertThrows(ExecutionException.class, call::get).getCause();
    }
}
