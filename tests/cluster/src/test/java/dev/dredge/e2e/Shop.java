package dev.dredge.e2e;

import dev.dredge.BucketInfo;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.types.DataTypes;

/** Empty tables of every kind, for tests about scopes. Each table or partition has one bucket. */
final class Shop {
    static final TablePath ORDERS = TablePath.of("shop", "orders");
    static final TablePath EVENTS = TablePath.of("shop", "events");
    static final TablePath STAFF = TablePath.of("back-office", "Staff");
    static final List<String> PARTITIONS =
            List.of("2026-01-01$eu", "2026-01-01$us", "2026-01-02$eu");

    private Shop() {}

    static void create(LocalCluster cluster) throws Exception {
        Admin admin = cluster.admin();
        new SampleTable(cluster, ORDERS, 1);
        new SampleTable(cluster, STAFF, 1);

        TableDescriptor partitioned =
                TableDescriptor.builder()
                        .schema(columns().primaryKey("id", "dt", "region").build())
                        .partitionedBy("dt", "region")
                        .distributedBy(1)
                        .build();
        admin.createTable(EVENTS, partitioned, false).get();
        for (String partition : PARTITIONS) {
            String[] values = partition.split("\\$");
            admin.createPartition(
                            EVENTS,
                            new PartitionSpec(Map.of("dt", values[0], "region", values[1])),
                            false)
                    .get();
        }
        admin.createTable(TablePath.of("shop", "no_partitions_yet"), partitioned, false).get();

        TableDescriptor log =
                TableDescriptor.builder().schema(columns().build()).distributedBy(1).build();
        admin.createTable(TablePath.of("shop", "clicks"), log, false).get();
        admin.createDatabase("only_logs", DatabaseDescriptor.EMPTY, false).get();
        admin.createTable(TablePath.of("only_logs", "clicks"), log, false).get();
    }

    private static Schema.Builder columns() {
        return Schema.newBuilder()
                .column("id", DataTypes.INT())
                .column("dt", DataTypes.STRING())
                .column("region", DataTypes.STRING());
    }

    /** For each bucket, its partition's name or else its table's. */
    static List<String> names(List<BucketInfo> buckets) {
        return buckets.stream()
                .map(bucket -> bucket.getPartitionName().orElse(bucket.getTableName()))
                .collect(Collectors.toList());
    }
}
