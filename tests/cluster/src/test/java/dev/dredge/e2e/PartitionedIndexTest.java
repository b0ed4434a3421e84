package dev.dredge.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.faults.Faults;
import dev.dredge.faults.agent.FaultAgent;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.SstFile;
import dev.dredge.harness.SstFooter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Moves a live table to partitioned indexes and filters, and back. */
class PartitionedIndexTest {
    private static final String MIGRATE =
            "CALL sys.compact_kv(`table` => 'shop.orders', `mode` => 'migrate', `wait` => true)";

    /** As release 451ee36 described Fluss's defaults. Servers of both compare this text. */
    private static final String PLAIN_LAYOUT =
            "bloom-filter=true compression=LZ4,LZ4,LZ4,LZ4,LZ4,ZSTD,ZSTD dynamic-levels=false";

    private final List<Prometheus> metrics = new ArrayList<>();
    private LocalCluster cluster;
    private FlinkSql flink;
    private SampleTable table;

    @Test
    void thereAndBack() throws Exception {
        try (LocalCluster started = new LocalCluster("partitioned", 2)) {
            cluster = started.withSmallFiles().set("kv.snapshot.interval", "1s");
            for (FlussServer server : cluster.tabletServers()) {
                new Faults(server);
                metrics.add(new Prometheus(server));
            }
            flink = cluster.start().startFlinkWithCatalog(Flink.V1_20);
            table = new SampleTable(cluster, TablePath.of("shop", "orders"), 2);
            new Operations(cluster).loadDeep(table, 30_000);
            table.awaitSnapshots();
            assertThat(inspect()).containsEntry("stale_bytes", "0");
            assertFiles(false);

            restart(0, true);
            assertThatThrownBy(() -> flink.execute(MIGRATE))
                    .hasMessageContainingAll("LAYOUTS_DIFFER", "index=partitioned", "on server 0");
            restart(1, true);
            double plainMemory = indexAndFilterMemory();
            migrate(PLAIN_LAYOUT + " index=partitioned filter=partitioned");
            assertFiles(true);
            assertThat(indexAndFilterMemory()).isLessThan(plainMemory / 2);

            restart(0, false);
            restart(1, false);
            migrate(PLAIN_LAYOUT);
            assertFiles(false);
        }
    }

    private void restart(int id, boolean isPartitioned) throws Exception {
        FlussServer server = cluster.tabletServers().get(id);
        server.set(FaultAgent.PARTITIONED, Boolean.toString(isPartitioned));
        server.restart();
        table.awaitLeaders();
    }

    private void migrate(String layout) throws Exception {
        Map<String, String> before = inspect();
        assertThat(before)
                .containsEntry("stale_bytes", before.get("bytes"))
                .containsEntry("advice", "MIGRATE");

        assertThat(flink.singleRow(MIGRATE))
                .containsEntry("compaction_status", "SUCCEEDED")
                .containsEntry("target_layout", layout);

        assertThat(inspect()).containsEntry("stale_bytes", "0");
        assertThat(table.wrongRows()).isEmpty();
    }

    private Map<String, String> inspect() throws Exception {
        Map<String, String> row = flink.singleRow("CALL sys.inspect_kv(`table` => 'shop.orders')");
        assertThat(row).containsEntry("unseen_buckets", "0");
        return row;
    }

    private void assertFiles(boolean arePartitioned) throws Exception {
        List<SstFile> files = Snapshot.filesOf(table.latestSnapshots());
        assertThat(files).hasSizeGreaterThan(10);
        for (SstFile file : files) {
            assertThat(file.indexPartitions > 0).as("%s", file).isEqualTo(arePartitioned);
            assertThat(SstFooter.hasPartitionedFilter(file.remotePath)).isEqualTo(arePartitioned);
        }
    }

    /** By Fluss's own metric. */
    private double indexAndFilterMemory() throws Exception {
        double bytes = 0;
        for (Prometheus server : metrics) {
            for (double value : server.scrape("table_rocksdbTableReadersMemory").values()) {
                bytes += value;
            }
        }
        return bytes;
    }
}
