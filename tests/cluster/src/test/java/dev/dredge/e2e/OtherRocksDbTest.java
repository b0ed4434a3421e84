package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ServerInfo;
import dev.dredge.harness.Fluss;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One table's life on a server with another RocksJava, or another compaction style. */
class OtherRocksDbTest {
    private static final TablePath ORDERS = TablePath.of("shop", "orders");
    private static final int ROWS = 20_000;

    private Operations operations;

    @ParameterizedTest
    @CsvSource({"RELOCATED, LEVEL", "RELOCATED, UNIVERSAL", "CHOSEN, UNIVERSAL"})
    void everyModeWorksAndFlussRestoresTheResult(Fluss fluss, String style) throws Exception {
        try (LocalCluster cluster = new LocalCluster("rocksdb-" + fluss + "-" + style, 1)) {
            cluster.withSmallFiles().set("kv.rocksdb.compaction.style", style);
            cluster.flussServers().forEach(server -> server.setFluss(fluss));
            FlussServer server = cluster.start().tabletServers().get(0);
            operations = new Operations(cluster);
            assertThat(cluster.compactions().listCompactionServers().get())
                    .extracting(ServerInfo::getStatus)
                    .containsExactly("READY", "READY");
            if (fluss == Fluss.RELOCATED) {
                assertThat(Files.readString(Path.of("/proc/" + server.pid() + "/maps")))
                        .contains("forstjni")
                        .doesNotContain("rocksdbjni");
            }
            SampleTable table = new SampleTable(cluster, ORDERS, 2);
            table.loadAndDeleteHalf(ROWS);
            assertThat(cluster.compactions().inspect(request(RECLAIM)).get())
                    .singleElement()
                    .matches(row -> row.getBytes() > 0 && row.getUnseenBuckets() == 0);

            assertThat(run(OPTIMIZE)).allMatch(snapshot -> snapshot.levelCount() == 1);

            table.delete(IntStream.range(0, ROWS).filter(id -> id % 50 == 0));
            String id =
                    cluster.compactions()
                            .compact(request(RECLAIM).withOptions(Operations.CRAWL))
                            .get();
            operations.awaitHeldByRate(id);
            cluster.compactions().pauseCompaction(id).get();
            operations.awaitStatus(id, CompactionStatus.PAUSED);
            operations.cancelActive();
            assertThat(run(RECLAIM).stream().mapToLong(Snapshot::entries).sum())
                    .isEqualTo(table.liveRowCount());

            server.set("kv.rocksdb.compression.per.level", "SNAPPY");
            server.restart();
            table.awaitLeaders();
            assertThat(Snapshot.filesOf(run(MIGRATE)))
                    .isNotEmpty()
                    .allMatch(file -> file.compression.equals("Snappy"));

            server.restart();
            table.awaitLeaders();
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    private List<Snapshot> run(CompactionMode mode) throws Exception {
        List<BucketInfo> buckets = operations.run(request(mode));
        return operations.snapshotsOf(buckets);
    }

    private static CompactionRequest request(CompactionMode mode) {
        return CompactionRequest.table(ORDERS, mode);
    }
}
