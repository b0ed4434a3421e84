package dev.dredge.faults;

import static dev.dredge.Verdict.NOT_PROVED;
import static dev.dredge.Verdict.STATE_ERASED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionStatus;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.Wait;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A former leader becomes the leader again, or dies, while an erasure removes its folder. */
class ErasureRaceTest extends ErasingTest {
    private int former;
    private int current;

    @BeforeEach
    void leaveAFolder() throws Exception {
        load(1, 2);
        former = leader();
        restart(former);
        current = leader();
        customers.deleteMarked();
    }

    @Test
    void aServerThatLeadsBeforeTheRemovalKeepsItsNewFolder() throws Exception {
        String id = eraseUntil(Point.RETIREMENT_BEGINS);

        Replicas.moveLeadersFrom(cluster, current);
        assertThat(leader()).isEqualTo(former);
        customers.add(10);
        faults(former).release();

        operations.awaitSuccess(id);
        assertThat(server(former).log()).contains("has become the bucket's leader");
        assertWorksOn(id);
    }

    @Test
    void aServerThatIsElectedDuringTheRemovalWaitsAndRestoresTheSnapshot() throws Exception {
        String id = eraseUntil(Point.RENAME_BEGINS);

        server(current).kill();
        Wait.until("the former leader is elected", () -> leader() == former);
        assertThat(server(former).log()).doesNotContain("becomes leader for bucket");
        faults(former).release();

        operations.awaitSuccess(id);
        customers.assertOthersIntact();
        server(current).start();
        awaitInSync();
        assertVerdict(id, NOT_PROVED, "Server " + current + " has the unused folder");
        repeat(id);
        assertWorksOn(id);
    }

    @Test
    void aServerThatIsKilledInTheRemovalCanLeadAndTheRestIsFound() throws Exception {
        String id = eraseUntil(Point.RETIREMENT_ENDED);

        server(former).kill();
        faults(former).release();
        operations.awaitSuccess(id);
        server(former).start();
        awaitInSync();
        Replicas.moveLeadersFrom(cluster, current);
        assertThat(leader()).isEqualTo(former);
        customers.assertOthersIntact();

        assertVerdict(id, NOT_PROVED, ".deleted");
        repeat(id);
        assertWorksOn(id);
    }

    @Test
    void afterAFailureInTheManifestThatLeaderTakesNoSnapshotAndTheNextOneDoes() throws Exception {
        faults(current).fail(Point.SNAPSHOT_PERMISSION_ENDED);
        String id = start("erase=true");
        assertThat(operations.awaitEnd(id).getStatus()).isEqualTo(CompactionStatus.FAILED);
        faults(current).reset();

        customers.add(10);
        String refused = start("max-wait=5s");
        assertThat(operations.awaitEnd(refused).getFirstError().orElseThrow().getCode())
                .isEqualTo("WAIT_EXCEEDED");
        assertThat(faults(current).trace(Point.REMOTE_FILE_BEGINS)).isEmpty();

        restart(current);
        assertWorksOn(repeat(id));
    }

    private String eraseUntil(Point point) throws Exception {
        faults(former).holdAll(point);
        String id = start("erase=true");
        faults(former).awaitHeld(point, 1);
        return id;
    }

    /** The leader's folder is whole: RocksDB can flush into it, and Fluss can snapshot it. */
    private void assertWorksOn(String id) throws Exception {
        customers.add(10);
        customers.awaitSnapshots();
        customers.assertOthersIntact();
        assertVerdict(id, STATE_ERASED);
    }
}
