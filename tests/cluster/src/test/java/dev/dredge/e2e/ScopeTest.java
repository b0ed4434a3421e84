package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

class ScopeTest extends SharedClusterTest {
    /** Fluss takes no snapshot of an empty bucket, so each one here shows that Dredge was there. */
    @Test
    void eachScopeReachesItsOwnPrimaryKeyBucketsAndNoOthers() throws Exception {
        Shop.create(cluster);
        PartitionSpec partition = new PartitionSpec(Map.of("dt", "2026-01-01", "region", "us"));
        List<String> expected = new ArrayList<>(List.of("2026-01-01$us"));
        check(CompactionRequest.partition(Shop.EVENTS, partition, RECLAIM), expected);

        expected = new ArrayList<>(Shop.PARTITIONS);
        check(CompactionRequest.table(Shop.EVENTS, RECLAIM), expected);

        expected.add("orders");
        check(CompactionRequest.database("shop", RECLAIM), expected);

        expected.add("Staff");
        check(CompactionRequest.cluster(RECLAIM), expected);
    }

    private static void check(CompactionRequest request, List<String> expected) throws Exception {
        assertThat(Shop.names(operations.run(request)))
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(withSnapshots()).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static List<String> withSnapshots() throws Exception {
        Admin fluss = cluster.admin();
        List<String> names = new ArrayList<>();
        for (String partition : Shop.PARTITIONS) {
            if (fluss.getLatestKvSnapshots(Shop.EVENTS, partition)
                    .get()
                    .getSnapshotId(0)
                    .isPresent()) {
                names.add(partition);
            }
        }
        for (TablePath table : List.of(Shop.ORDERS, Shop.STAFF)) {
            if (fluss.getLatestKvSnapshots(table).get().getSnapshotId(0).isPresent()) {
                names.add(table.getTableName());
            }
        }
        return names;
    }
}
