package dev.dredge.faults;

import static dev.dredge.Verdict.NOT_PROVED;
import static dev.dredge.Verdict.STATE_ERASED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.e2e.Cli;
import dev.dredge.harness.Wait;
import dev.dredge.manual.Transcript;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class ErasureManualTest extends ErasingTest {
    @Test
    void aServerThatWasDown() throws Exception {
        load(1, 2, "table.log.tiered.local-segments", "1");
        customers.deleteMarked();
        int former = leader();
        server(former).stop();
        cluster.awaitRunningServersKnown();
        Wait.until("another server leads", () -> leader() != former);
        List<Transcript> steps =
                Transcript.prompted("erasure.md").stream()
                        .map(step -> step.replace("shop", customers.path.getDatabaseName()))
                        .collect(Collectors.toList());
        assertThat(steps).hasSize(4);

        String erased = run(steps.get(0));
        steps.get(0).assertShows(erased);
        String id = erased.split("[ :]")[1];
        // A follower that hears of the copy drops its own segment, which the manual lists.
        Wait.until(
                "Fluss has copied the old segment",
                () -> report(id).toString(),
                report -> report.contains("in remote storage, until"));

        server(former).start();
        awaitInSync();
        awaitShown(steps.get(1).withId(id));
        assertVerdict(id, NOT_PROVED);
        run(steps.get(2).withId(id));
        awaitShown(steps.get(3).withId(id));
        assertVerdict(id, STATE_ERASED);
        customers.assertOthersIntact();
    }

    /** A report changes while Fluss moves segments. */
    private void awaitShown(Transcript step) throws Exception {
        Wait.until(step.toString(), () -> run(step), step::shows);
    }

    private String run(Transcript step) throws Exception {
        return Cli.typed(cluster, step.input()).exitsWith(0).out();
    }
}
