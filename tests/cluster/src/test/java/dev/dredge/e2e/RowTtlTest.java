package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dredge.CompactionRequest;
import dev.dredge.TableInspection;
import dev.dredge.harness.Fluss;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Expired rows stay readable until a compaction meets them, which Fluss may not do for weeks. */
@Tag(Fluss.FROM_1_0)
class RowTtlTest {
    private static final TablePath PATH = TablePath.of("fluss", "sessions");
    private static final int ROWS = 40_000;

    private LocalCluster cluster;
    private TtlTable table;

    @BeforeEach
    void prepareCluster() throws Exception {
        // Without compression, a payload can be found in a file's bytes.
        cluster = new LocalCluster("ttl", 1).set("kv.rocksdb.compression.per.level", "NO");
    }

    @AfterEach
    void stopCluster() throws Exception {
        try (LocalCluster stopped = cluster) {
            assertThat(stopped.flussServers()).allMatch(FlussServer::isAlive);
            table.close();
        }
    }

    @Test
    void reclaimRemovesThemFromLookupsFromTheDiskAndFromTheSnapshot() throws Exception {
        table = TtlTable.create(cluster.start().bootstrapServers(), PATH.getTableName(), 2);
        Operations operations = new Operations(cluster);
        long now = System.currentTimeMillis();
        table.write(ROWS, id -> id % 2 == 0 ? now : now - TtlTable.TTL_MILLIS);
        assertThat(inspect().getExpiredShare().orElseThrow()).isCloseTo(0.5, within(0.1));
        // This has no file to rewrite, and takes a snapshot.
        operations.run(CompactionRequest.table(PATH, MIGRATE));
        long bytesBefore = bytes(table.snapshotFiles());
        assertThat(idsIn(table.snapshotFiles().stream())).isEqualTo(ids(id -> true));
        assertThat(table.found(ROWS)).isEqualTo(ids(id -> true));

        TableInspection seen = inspect();
        assertThat(seen.getExpiredShare().orElseThrow()).isCloseTo(0.5, within(0.06));
        assertThat(seen.getAdvice()).contains(RECLAIM);
        operations.run(request());

        List<Integer> live = ids(id -> id % 2 == 0);
        assertThat(table.found(ROWS)).isEqualTo(live);
        FlussServer server = cluster.tabletServers().get(0);
        try (Stream<Path> local = Files.walk(server.dataFolder())) {
            assertThat(idsIn(local.filter(file -> file.toString().endsWith(".sst"))))
                    .isEqualTo(live);
        }
        assertThat(idsIn(table.snapshotFiles().stream())).isEqualTo(live);
        assertThat(seen.getEstimatedBytesFreed())
                .isCloseTo(bytesBefore - bytes(table.snapshotFiles()), withinPercentage(15));
        assertThat(inspect().getExpiredShare()).contains(0.0);
        assertThat(inspect().getAdvice()).isEmpty();

        server.restart();
        Wait.until("the buckets are restored", () -> inspect().getUnseenBuckets() == 0);
        assertThat(table.found(ROWS)).isEqualTo(live);
    }

    @Test
    void theBackgroundServiceComesBackAsRowsExpireWithNoWrite() throws Exception {
        cluster.set("dredge.auto.interval", "1s").set("dredge.auto.min-gain", "500kb").start();
        table = TtlTable.create(cluster.bootstrapServers(), PATH.getTableName(), 1);
        long now = System.currentTimeMillis();
        long expired = now - TtlTable.TTL_MILLIS;
        table.write(ROWS, id -> id < 10_000 ? now : id < 25_000 ? expired + 25_000 : expired);

        Wait.until("the expired rows are gone", () -> table.found(ROWS).size() <= 25_000);
        assertThat(table.found(ROWS)).isEqualTo(ids(id -> id < 25_000));

        Wait.until("the next ones are gone", () -> table.found(ROWS).size() <= 10_000);
        assertThat(table.found(ROWS)).isEqualTo(ids(id -> id < 10_000));
    }

    private static CompactionRequest request() {
        return CompactionRequest.table(PATH, RECLAIM);
    }

    private TableInspection inspect() throws Exception {
        return cluster.compactions().inspect(request()).get().get(0);
    }

    private static List<Integer> ids(IntPredicate which) {
        return IntStream.range(0, ROWS).filter(which).boxed().collect(Collectors.toList());
    }

    private static long bytes(List<Path> files) {
        return files.stream().mapToLong(file -> file.toFile().length()).sum();
    }

    private static List<Integer> idsIn(Stream<Path> files) throws Exception {
        List<Integer> ids = new ArrayList<>();
        for (Path file : files.collect(Collectors.toList())) {
            Pattern.compile("<row (\\d+)>")
                    .matcher(Files.readString(file, ISO_8859_1))
                    .results()
                    .forEach(match -> ids.add(Integer.valueOf(match.group(1))));
        }
        ids.sort(null);
        return ids;
    }
}
