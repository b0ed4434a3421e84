package dev.dredge.faults;

import static dev.dredge.faults.FaultCluster.ONE_THREAD;
import static dev.dredge.faults.FaultCluster.SERVERS;
import static dev.dredge.faults.FaultCluster.THREAD_EACH;
import static dev.dredge.faults.FaultCluster.TWO_THREADS;
import static dev.dredge.faults.agent.Point.CLEANUP_ENDED;
import static dev.dredge.faults.agent.Point.COMMIT_BEGINS;
import static dev.dredge.faults.agent.Point.COMMIT_ENDED;
import static dev.dredge.faults.agent.Point.INSPECTION_BEGINS;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.CreateMode;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooDefs;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;

/** Processes that are killed or frozen in the middle of an operation. */
class CrashTest extends FaultTest {
    @Test
    void aServerKilledInEveryPhaseKeepsOnlyWhatItHadCommitted() throws Exception {
        // With a thread for each bucket, one kill finds a bucket at every point.
        Set<Point> points = EnumSet.range(INSPECTION_BEGINS, CLEANUP_ENDED);
        loadAndKeepWriting(points.size());
        for (Point point : points) {
            faults(THREAD_EACH).hold(point, 1);
        }
        String id = reclaim();
        Map<Point, Integer> buckets = new EnumMap<>(Point.class);
        for (Point point : points) {
            buckets.put(point, faults(THREAD_EACH).awaitHeld(point));
        }
        operations.awaitSucceeded(id, 2 * points.size());

        server(THREAD_EACH).kill();

        Outcomes outcomes = outcomes(id);
        buckets.forEach(
                (point, bucket) ->
                        assertThat(outcomes.of(bucket))
                                .as("killed at %s", point)
                                .isEqualTo(
                                        point.compareTo(COMMIT_ENDED) < 0
                                                ? "INTERRUPTED"
                                                : "SUCCEEDED"));
        for (Snapshot saved : operations.snapshotsOf(outcomes.on(THREAD_EACH).with("SUCCEEDED"))) {
            String words = "Use snapshot CompletedSnapshot " + saved.id + " for " + saved.bucket;
            Wait.until("a new leader logs '" + words + "'", () -> countLogged(words) > 0);
        }
        releaseAll();
        cluster.start();
        assertRecovered();
    }

    @Test
    void aSnapshotThatFlussDoesNotSelectForRecoveryIsNoSuccess() throws Exception {
        load(SERVERS, 600);
        faults(ONE_THREAD).hold(COMMIT_ENDED, 1);
        String id = reclaim();
        int bucket = faults(ONE_THREAD).awaitHeld(COMMIT_ENDED);
        operations.awaitSucceeded(id, SERVERS - 1);
        // As Fluss's main branch leaves it, if the leader changes in the middle of a commit.
        String node =
                String.format(
                        "/fluss/tabletservers/tables/%d/buckets/%d/recovery_snapshot",
                        cluster.admin().getTableInfo(path).get().getTableId(), bucket);
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        try {
            byte[] another = "{\"version\":1,\"snapshot_id\":17}".getBytes(UTF_8);
            zooKeeper.create(node, another, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);

            server(ONE_THREAD).kill();

            assertThat(outcomes(id).of(bucket)).isEqualTo("INTERRUPTED");
        } finally {
            zooKeeper.close();
        }
        releaseAll();
        cluster.start();
    }

    @Test
    void aServerKilledWhileWaitingDoesNotResumeItsBucket() throws Exception {
        loadDeep(1);
        keepWriting(DEEP_ROWS);
        String id = reclaimAgain(Operations.CRAWL);
        BucketInfo waiting = operations.awaitWaiting(id, "rate");

        server(waiting.getServerId().orElseThrow()).kill();
        cluster.start();

        assertThat(outcomes(id).all()).containsExactly("INTERRUPTED");
        assertRecovered();
    }

    @Test
    void aNewCoordinatorTakesOverFromAKilledOne() throws Exception {
        loadAndKeepWriting(4);
        faults(ONE_THREAD).hold(STEP_BEGINS, 1);
        faults(TWO_THREADS).hold(COMMIT_BEGINS, 2);
        faults(THREAD_EACH).holdAll(COMMIT_ENDED);
        String id = reclaim();
        faults(ONE_THREAD).awaitHeld(STEP_BEGINS);
        faults(TWO_THREADS).awaitHeld(COMMIT_BEGINS, 2);
        faults(THREAD_EACH).awaitHeld(COMMIT_ENDED, 4);

        cluster.coordinator().kill();
        faults(THREAD_EACH).release();
        operations.awaitSucceeded(id, 4);
        releaseAll();
        operations.awaitWaiting(id, "could not be confirmed by Fluss");
        cluster.start();

        assertThat(outcomes(id).all()).hasSize(12).containsOnly("SUCCEEDED");
        assertRecovered();
    }

    @Test
    void aServerFrozenPastItsSessionCannotCommitWhenItWakes() throws Exception {
        loadAndKeepWriting(3);
        faults(ONE_THREAD).hold(COMMIT_BEGINS, 1);
        String id = reclaim();
        int frozen = faults(ONE_THREAD).awaitHeld(COMMIT_BEGINS);
        operations.awaitSucceeded(id, 6);

        Processes.signal(server(ONE_THREAD), "STOP");
        try {
            // A request might go to the frozen server, and wait for it.
            awaitLogged(cluster.coordinator(), 0, "Operation " + id + " has ended");
            releaseAll();
        } finally {
            Processes.signal(server(ONE_THREAD), "CONT");
        }
        Wait.until(
                "the late worker has exited",
                () -> !faults(ONE_THREAD).trace(CLEANUP_ENDED).isEmpty());

        assertThat(faults(ONE_THREAD).trace(COMMIT_ENDED)).isEmpty();
        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.of(frozen)).isEqualTo("INTERRUPTED");
        assertThat(outcomes.with("SUCCEEDED")).as("the others follow their leaders").hasSize(8);
        cluster.start();
        assertRecovered();
    }

    @Test
    void workGoesOnAfterZooKeeperRestarts() throws Exception {
        loadAndKeepWriting(3);
        faults(ONE_THREAD).hold(INSPECTION_BEGINS, 1);
        String id = reclaim();
        faults(ONE_THREAD).awaitHeld(INSPECTION_BEGINS);
        int logged = server(ONE_THREAD).log().length();

        cluster.zooKeeper().kill();
        awaitLogged(server(ONE_THREAD), logged, "until ZooKeeper is back");
        releaseAll();
        cluster.start();

        // On a slow machine the restart outlasts the sessions, which interrupts running buckets.
        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.all()).isSubsetOf("SUCCEEDED", "INTERRUPTED");
        assertThat(outcomes.with("SUCCEEDED")).hasSizeGreaterThanOrEqualTo(2);
        assertRecovered();
    }
}
