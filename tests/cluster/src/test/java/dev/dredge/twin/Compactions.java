package dev.dredge.twin;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.BucketStatus;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;

/** Compacts one database while both are written, and disturbs the operations. */
final class Compactions {
    /** Slow enough to be caught part of the way, as a rule. */
    private static final String STROLL = "rate=2mb";

    private static final int MOST_BUCKETS_BEFORE_DISTURBANCE = 12;

    enum Disturbance {
        CANCEL,
        PAUSE,
        LEADER_MOVE,
        SERVER_RESTART,
        COORDINATOR_RESTART
    }

    private final CompactionAdmin admin;
    private final Operations operations;
    private final Workload workload;
    private final Leaders leaders;
    private final SplittableRandom random;

    Compactions(LocalCluster cluster, Workload workload, Leaders leaders, SplittableRandom random) {
        this.admin = cluster.compactions();
        this.operations = new Operations(cluster);
        this.workload = workload;
        this.leaders = leaders;
        this.random = random;
    }

    /** Runs an operation that must succeed in every bucket, and must have had work. */
    void run(CompactionMode mode) throws Exception {
        String id = submit(mode, "rate=unlimited", random.nextBoolean());
        workload.write();
        assertRewrote(mode, operations.awaitSuccess(id));
    }

    /** Lets an operation get to a random bucket, holds it there by its rate, and disturbs it. */
    void runInto(Disturbance disturbance, CompactionMode mode) throws Exception {
        // All drawn here, so that what a seed means does not depend on timing.
        boolean releasesSnapshots = random.nextBoolean();
        boolean continues = random.nextBoolean();
        int bucketsFirst = random.nextInt(MOST_BUCKETS_BEFORE_DISTURBANCE);

        workload.write();
        String id = submit(mode, STROLL, releasesSnapshots);
        Optional<BucketInfo> held = hold(id, bucketsFirst);
        String first = id;
        if (held.isEmpty()) {
            // After a burst, a RECLAIM always has enough work to be held.
            System.out.println("The " + mode + " was not caught. Disturbing a RECLAIM instead.");
            finish(id, false);
            workload.write();
            id = submit(RECLAIM, Operations.CRAWL, releasesSnapshots);
            held = Optional.of(operations.awaitWaiting(id, "rate"));
        } else {
            workload.write();
        }

        CompactionInfo ended = disturb(id, held.get().getServerId().orElseThrow(), disturbance);
        List<BucketInfo> worked = new ArrayList<>(admin.listCompactionBuckets(first).get());
        if ((continues || mode == MIGRATE) && ended.getStatus() != CompactionStatus.SUCCEEDED) {
            CompactionRequest rest = CompactionRequest.continuing(id).withOptions("rate=unlimited");
            worked.addAll(operations.run(rest));
        }
        if (mode == MIGRATE) {
            // The other modes show their work in undisturbed operations.
            assertRewrote(mode, worked);
        }
    }

    private static void assertRewrote(CompactionMode mode, List<BucketInfo> buckets) {
        assertThat(buckets)
                .as("the buckets of %s", mode)
                .anyMatch(bucket -> bucket.getFilesRewritten().orElse(0L) > 0);
    }

    private String submit(CompactionMode mode, String rate, boolean releasesSnapshots)
            throws Exception {
        String options = rate + ",release-snapshots=" + releasesSnapshots;
        return admin.compact(CompactionRequest.database(Twin.COMPACTED, mode).withOptions(options))
                .get();
    }

    /** Gives a bucket that stays running, or nothing if the operation got too far. */
    private Optional<BucketInfo> hold(String id, int bucketsFirst) throws Exception {
        Wait.until(
                bucketsFirst + " buckets have succeeded",
                () -> admin.getCompaction(id).get(),
                now -> now.hasEnded() || now.getSucceeded() >= bucketsFirst);
        setUnlessEnded(id, Operations.CRAWL);
        CompactionInfo slowed =
                Wait.until(
                        "a bucket waits for the lower rate",
                        () -> admin.getCompaction(id).get(),
                        now -> now.hasEnded() || heldBucket(now).isPresent());
        // In its last buckets, an operation may end before the disturbance reaches it.
        return heldBucket(slowed).filter(bucket -> slowed.getPending() > 0);
    }

    private void setUnlessEnded(String id, String rate) throws Exception {
        try {
            admin.setCompaction(id, rate).get();
        } catch (ExecutionException refused) {
            if (!admin.getCompaction(id).get().hasEnded()) {
                throw refused;
            }
        }
    }

    /** The reason names the rate, which tells the crawl from the stroll before it. */
    private static Optional<BucketInfo> heldBucket(CompactionInfo operation) {
        return operation.getCurrentExecutions().stream()
                .filter(bucket -> bucket.getWaitingReason().orElse("").contains("1.0 KB/s"))
                .findAny();
    }

    private CompactionInfo disturb(String id, int server, Disturbance disturbance)
            throws Exception {
        switch (disturbance) {
            case CANCEL:
                admin.cancelCompaction(id).get();
                CompactionInfo cancelled = operations.awaitEnd(id);
                assertThat(cancelled.getStatus()).isEqualTo(CompactionStatus.CANCELLED);
                assertThat(cancelled.getCancelled()).isPositive();
                assertThat(cancelled.getFailed()).as("%s", cancelled).isZero();
                return cancelled;
            case PAUSE:
                admin.pauseCompaction(id).get();
                operations.awaitStatus(id, CompactionStatus.PAUSED);
                workload.write();
                admin.resumeCompaction(id).get();
                return finish(id, false);
            case LEADER_MOVE:
                leaders.moveFrom(server);
                return finish(id, true);
            case SERVER_RESTART:
                leaders.restart(server);
                return finish(id, true);
            case COORDINATOR_RESTART:
                leaders.restartCoordinator();
                return finish(id, false);
            default:
                throw new AssertionError(disturbance);
        }
    }

    private CompactionInfo finish(String id, boolean wasInterrupted) throws Exception {
        setUnlessEnded(id, "rate=unlimited");
        CompactionInfo ended = operations.awaitEnd(id);
        if (wasInterrupted) {
            assertThat(admin.listCompactionBuckets(id).get())
                    .filteredOn(bucket -> bucket.getStatus() != BucketStatus.SUCCEEDED)
                    .as("the buckets that did not succeed in %s", ended)
                    .extracting(bucket -> bucket.getError().orElseThrow().getCode())
                    .containsOnly("INTERRUPTED");
        } else {
            operations.awaitSuccess(id);
        }
        return ended;
    }
}
