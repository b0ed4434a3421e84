package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.apache.fluss.row.BinaryString.fromString;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.LocalCluster;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.GenericRow;
import org.junit.jupiter.api.Test;

class ScopeTest {
    private LocalCluster cluster;

    /** Fluss takes no snapshot here, so each one shows that Dredge was there. */
    @Test
    void eachScopeReachesItsOwnPrimaryKeyBucketsAndNoOthers() throws Exception {
        cluster = QuietCluster.shared().cluster;
        cluster.dropDatabases();
        Shop.create(cluster);
        writeARowToEach();
        checkEachScope();
    }

    private void writeARowToEach() throws Exception {
        write(Shop.ORDERS, GenericRow.of(1, null));
        write(Shop.STAFF, GenericRow.of(1, null));
        for (String partition : Shop.PARTITIONS) {
            String[] values = partition.split("\\$");
            write(Shop.EVENTS, GenericRow.of(1, fromString(values[0]), fromString(values[1])));
        }
    }

    private void write(TablePath table, GenericRow row) throws Exception {
        cluster.connection().getTable(table).newUpsert().createWriter().upsert(row).get();
    }

    private void checkEachScope() throws Exception {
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

    private void check(CompactionRequest request, List<String> expected) throws Exception {
        assertThat(Shop.names(new Operations(cluster).run(request)))
                .containsExactlyInAnyOrderElementsOf(expected);
        assertThat(withSnapshots()).containsExactlyInAnyOrderElementsOf(expected);
    }

    private List<String> withSnapshots() throws Exception {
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
