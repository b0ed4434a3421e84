package dev.dredge.faults;

import static dev.dredge.faults.FaultCluster.ONE_THREAD;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.e2e.Cli;
import dev.dredge.harness.Wait;
import org.junit.jupiter.api.Test;

/** What an operator can do about a stuck server, and about a leader that moves during a pause. */
class StuckAndPausedTest extends FaultTest {
    @Test
    void aPausedBucketWhoseLeaderMovesIsContinuedWhereItWas() throws Exception {
        loadDeep(1);
        // The first step only moves the deletions down, and a second one is needed to move the
        // cursor.
        String id = reclaimAgain("rate=20kb");
        Wait.until(
                "a slice is done",
                () -> admin.getCompaction(id).get().getBytesDone().orElseThrow() > 100_000);
        admin.pauseCompaction(id).get();
        BucketInfo paused =
                operations.awaitStatus(id, CompactionStatus.PAUSED).getCurrentExecutions().get(0);

        Replicas.moveLeadersFrom(cluster, paused.getServerId().orElseThrow());

        assertThat(outcomes(id).all()).containsExactly("INTERRUPTED");
        forgetTraces();
        table.awaitLeaders();
        String next = admin.compact(CompactionRequest.continuing(id)).get();
        Outcomes continued = outcomes(next);
        assertThat(continued.all()).containsExactly("SUCCEEDED");
        assertThat(continued.buckets.get(0).getServerId()).isNotEqualTo(paused.getServerId());
        assertThat(continued.buckets.get(0).getTombstonesBefore()).contains(DEEP_ROWS / 50L);
        long left = paused.getBytesTotal().orElseThrow() - paused.getBytesDone().orElseThrow();
        assertThat(admin.getCompaction(next).get().getBytesDone().orElseThrow())
                .isLessThan(left + 150_000);
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void abandoningFreesTheClusterFromAStuckServer() throws Exception {
        loadAndKeepWriting(1);
        faults(ONE_THREAD).hold(STEP_BEGINS, 1);
        String id = reclaim();
        int stuck = faults(ONE_THREAD).awaitHeld(STEP_BEGINS);
        operations.awaitSucceeded(id, 2);
        assertThat(Cli.start(cluster, "cancel", id).exitsWith(0).out()).contains("CANCELLING");
        Cli.start(cluster, "watch", id, "--wait", "1500ms").exitsWith(3);
        assertThat(admin.getCompaction(id).get().getStatus())
                .isEqualTo(CompactionStatus.CANCELLING);

        Cli.start(cluster, "cancel", id, "--abandon").exitsWith(0);

        assertThat(operations.awaitEnd(id).getStatus()).isEqualTo(CompactionStatus.CANCELLED);
        assertThat(outcomes(id).of(stuck)).isEqualTo("ABANDONED");
        releaseAll();
        assertRecovered();
    }
}
