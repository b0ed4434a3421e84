package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Server;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.client.Connection;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Periodic snapshots are an hour apart here, so every snapshot is one that Dredge forced. The tests
 * share a cluster. Those that change it for good come last.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RestartTest {
    private static final int BUCKETS = 4;

    private static LocalCluster cluster;
    private static Operations operations;
    private SampleTable table;

    @BeforeAll
    static void startCluster() throws Exception {
        cluster = new LocalCluster("restart", 2).withSmallFiles().set("kv.snapshot.interval", "1h");
        operations = new Operations(cluster.start());
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @BeforeEach
    void load(TestInfo test) throws Exception {
        cluster.start().dropDatabases();
        TablePath path = TablePath.of(test.getTestMethod().orElseThrow().getName(), "orders");
        table = new SampleTable(cluster, path, BUCKETS);
        table.loadAndDeleteHalf(40_000);
    }

    @Test
    @Order(1)
    void killedServersRestoreFromTheCompactedSnapshots() throws Exception {
        List<BucketInfo> buckets = operations.run(CompactionRequest.table(table.path(), RECLAIM));

        cluster.tabletServers().forEach(Server::kill);
        cluster.start();
        table.awaitLeaders();

        assertThat(table.wrongRows()).isEmpty();
        assertThat(operations.snapshotsOf(buckets))
                .hasSize(BUCKETS)
                .allSatisfy(
                        snapshot -> {
                            assertThat(snapshot.tombstones()).isZero();
                            // A bucket rebuilt from its log would have other files.
                            assertThat(localFiles(snapshot.bucket.getBucket()))
                                    .isNotEmpty()
                                    .containsExactlyInAnyOrderElementsOf(snapshot.fileNames());
                        });
        for (FlussServer server : cluster.tabletServers()) {
            assertThat(server.log())
                    .contains("Use snapshot", "Dredge is ready")
                    .doesNotContain("No snapshot found");
        }
    }

    private List<String> localFiles(int bucket) throws IOException {
        List<String> names = new ArrayList<>();
        for (FlussServer server : cluster.tabletServers()) {
            try (Stream<Path> files = Files.walk(server.dataFolder())) {
                files.filter(file -> file.getParent().endsWith("kv-" + bucket + "/db"))
                        .map(file -> file.getFileName().toString())
                        .filter(name -> name.endsWith(".sst"))
                        .forEach(names::add);
            }
        }
        return names;
    }

    @Test
    @Order(2)
    void migrateBringsEveryFileToANewCompressionOnce() throws Exception {
        // One sorted level and one L0 file: RocksDB has no work of its own after the restart.
        operations.run(CompactionRequest.table(table.path(), RECLAIM));
        table.upsert(IntStream.range(0, 400), 1);
        operations.run(CompactionRequest.table(table.path(), MIGRATE));
        assertThat(Snapshot.filesOf(table.latestSnapshots()))
                .extracting(file -> file.compression)
                .containsOnly("LZ4");

        int filesBefore = Snapshot.filesOf(table.latestSnapshots()).size();

        cluster.set("kv.rocksdb.compression.per.level", "ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD");
        for (FlussServer server : cluster.tabletServers()) {
            server.stop();
        }
        cluster.start();
        table.awaitLeaders();

        List<BucketInfo> first = operations.run(CompactionRequest.table(table.path(), MIGRATE));
        List<Snapshot> migrated = table.latestSnapshots();
        assertThat(first).allMatch(bucket -> bucket.getFilesRewritten().orElseThrow() > 0);
        CompactionInfo status = cluster.compactions().listCompactions().get().get(0);
        assertThat(status.getTargetLayout().orElseThrow()).contains("compression=ZSTD,ZSTD,");
        assertThat(status.getStaleFiles()).contains((long) filesBefore);
        assertThat(Snapshot.filesOf(migrated))
                .extracting(file -> file.compression)
                .containsOnly("ZSTD");

        List<BucketInfo> second = operations.run(CompactionRequest.table(table.path(), MIGRATE));
        List<Snapshot> again = table.latestSnapshots();
        assertThat(second).allMatch(bucket -> bucket.getFilesRewritten().orElseThrow() == 0);
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            assertThat(again.get(bucket).id).isGreaterThan(migrated.get(bucket).id);
            assertThat(again.get(bucket).fileNames()).isEqualTo(migrated.get(bucket).fileNames());
        }
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    @Order(3)
    @SuppressWarnings("try") // Fluss's Connection.close() is declared to throw any Exception.
    void aWaitSurvivesServersThatComeBackAtOtherAddresses() throws Exception {
        operations.loadDeep(table, 8000);
        String id =
                cluster.compactions()
                        .compact(
                                CompactionRequest.table(table.path(), RECLAIM)
                                        .withOptions(Operations.CRAWL))
                        .get();
        operations.awaitHeldByRate(id);

        try (Connection idle = cluster.connect(Map.of())) {
            CompletableFuture<CompactionInfo> wait =
                    CompactionAdmin.of(idle).awaitCompaction(id, Wait.LIMIT);
            for (FlussServer server : cluster.tabletServers()) {
                server.stop();
                server.moveToAnotherPort();
            }
            cluster.start();
            cluster.compactions().cancelCompaction(id).get();

            CompactionInfo ended = wait.get();
            assertThat(ended.getStatus()).isIn(CompactionStatus.CANCELLED, CompactionStatus.FAILED);
            assertThat(ended.getFirstError().orElseThrow().getCode()).isEqualTo("INTERRUPTED");
        }
    }
}
