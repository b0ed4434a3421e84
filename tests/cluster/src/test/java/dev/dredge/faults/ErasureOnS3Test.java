package dev.dredge.faults;

import static dev.dredge.Verdict.ERASED;
import static dev.dredge.Verdict.NOT_PROVED;
import static dev.dredge.Verdict.STATE_ERASED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class ErasureOnS3Test extends ErasingTest {
    private static LocalCluster onS3;

    @Override
    LocalCluster cluster() throws Exception {
        onS3 = searchable(new LocalCluster("erasure-s3", 1)).withS3();
        return onS3.start();
    }

    @AfterAll
    static void stop() {
        onS3.close();
    }

    @Test
    void strayObjectsAreFoundAndOnlyThoseOfTheStateAreRemoved() throws Exception {
        load(1, 1, "table.log.ttl", "1s", "table.log.tiered.local-segments", "1");
        assertThat(customers.filesWithMarkers()).anyMatch(name -> name.contains("/remote/kv/"));
        long table = cluster.admin().getTableInfo(customers.path).get().getTableId();
        String bucket = customers.path.getDatabaseName() + "/customers-" + table + "/0/";
        String segment = "log/" + bucket + "lost/00000000000000000007.log";
        cluster.remoteStorage().write(segment, customers.markedKey());
        customers.deleteMarked();

        String id = erase();
        // A segment that Fluss is copying just now is listed too.
        Wait.until(
                "only the stray segment is listed",
                () -> assertVerdict(id, STATE_ERASED).toString(),
                report -> report.contains("does not name the folders 'lost'"));
        cluster.remoteStorage().delete(segment);
        awaitVerdict(id, ERASED);

        cluster.remoteStorage().write("kv/" + bucket + "shared/lost", customers.markedKey());
        cluster.remoteStorage().write("kv/" + bucket + "snap-0/lost", customers.markedKey());
        assertVerdict(id, NOT_PROVED, "2 files");
        repeat(id);
        assertVerdict(id, ERASED);
        customers.assertOthersIntact();
    }
}
