package dev.dredge.bench;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;
import org.junit.jupiter.api.Test;

/** What choosing buckets by their gain costs, and what it saves. */
class SelectionBenchmark {
    private static final int TABLES = 20;
    private static final int BUCKETS_PER_TABLE = 500;
    private static final int ROWS_PER_BUCKET = 30;
    private static final int PARTITIONS = 10;
    private static final int ROWS_PER_PARTITION = 100_000;
    private static final int ROUNDS = 3;

    @Test
    void amongManyBuckets() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-selection", 5)) {
            // Small files keep so many buckets within one machine's memory.
            cluster.withSmallFiles()
                    .set("kv.snapshot.interval", "24h")
                    .set("log.index.file-size", "4kb")
                    .start();
            CompactionAdmin admin = cluster.compactions();
            Operations operations = new Operations(cluster);
            for (int i = 0; i < TABLES; i++) {
                new SampleTable(cluster, TablePath.of("bench", "t" + i), BUCKETS_PER_TABLE)
                        .upsert(IntStream.range(0, ROWS_PER_BUCKET * BUCKETS_PER_TABLE), 0);
            }

            // So that each bucket has a file to look at.
            admin.awaitCompaction(admin.compact(CompactionRequest.cluster(RECLAIM)).get()).get();

            List<Double> seconds = new ArrayList<>();
            CompactionRequest request =
                    CompactionRequest.cluster(RECLAIM).withOptions("min-gain=1mb");
            for (int round = 0; round < ROUNDS; round++) {
                long start = System.nanoTime();
                String id = admin.compact(request).get();
                seconds.add(Figures.millis(System.nanoTime() - start) / 1000);
                assertThat(operations.awaitEnd(id).getLeftOutReasons())
                        .contains(TABLES * BUCKETS_PER_TABLE + " below min-gain");
            }
            Figures.row(
                    "choosing among 10,000 buckets by min-gain",
                    "under 10 s",
                    "%.1f s (rounds: %s)",
                    Figures.median(seconds),
                    Figures.all(seconds, "%.1f"));
        }
    }

    @Test
    void withOneDirtyPartitionInTen() throws Exception {
        try (LocalCluster cluster = new LocalCluster("bench-partitions", 1)) {
            cluster.set("kv.snapshot.interval", "24h").start();
            CompactionAdmin admin = cluster.compactions();
            Operations operations = new Operations(cluster);
            List<TablePath> twins =
                    List.of(TablePath.of("fluss", "whole"), TablePath.of("fluss", "chosen"));
            for (TablePath path : twins) {
                load(cluster, path);
            }

            CompactionInfo whole =
                    operations.awaitEnd(
                            admin.compact(CompactionRequest.table(twins.get(0), RECLAIM)).get());
            String id =
                    admin.compact(
                                    CompactionRequest.table(twins.get(1), RECLAIM)
                                            .withOptions("min-gain=20%"))
                            .get();
            List<BucketInfo> buckets = operations.awaitSuccess(id);
            Figures.row(
                    "min-gain=20% with one dirty partition in ten",
                    "rewrites only that partition",
                    "partitions %s: %s; without it: %s",
                    buckets.stream()
                            .map(it -> it.getPartitionName().orElseThrow())
                            .collect(Collectors.toList()),
                    cost(operations.awaitEnd(id)),
                    cost(whole));
        }
    }

    private static String cost(CompactionInfo ended) {
        long freed = ended.getBytesBefore().orElseThrow() - ended.getBytesAfter().orElseThrow();
        return (ended.getBytesWritten().orElseThrow() >> 20)
                + " MB written for "
                + (freed >> 20)
                + " MB freed";
    }

    /** The first partition loses half of its rows, and each other a hundredth. */
    private static void load(LocalCluster cluster, TablePath path) throws Exception {
        Schema schema =
                Schema.newBuilder()
                        .column("id", DataTypes.INT())
                        .column("part", DataTypes.STRING())
                        .column("payload", DataTypes.STRING())
                        .primaryKey("id", "part")
                        .build();
        TableDescriptor table =
                TableDescriptor.builder()
                        .schema(schema)
                        .partitionedBy("part")
                        .distributedBy(1)
                        .build();
        cluster.admin().createTable(path, table, false).get();
        for (int part = 0; part < PARTITIONS; part++) {
            cluster.admin()
                    .createPartition(path, new PartitionSpec(Map.of("part", "p" + part)), false)
                    .get();
        }
        UpsertWriter writer = cluster.connection().getTable(path).newUpsert().createWriter();
        Random random = new Random(1);
        for (int part = 0; part < PARTITIONS; part++) {
            for (int id = 0; id < ROWS_PER_PARTITION; id++) {
                writer.upsert(row(id, part, random));
            }
        }
        writer.flush();
        new Operations(cluster).run(CompactionRequest.table(path, RECLAIM));
        for (int part = 0; part < PARTITIONS; part++) {
            for (int id = 0; id < ROWS_PER_PARTITION; id += part == 0 ? 2 : 100) {
                writer.delete(row(id, part, random));
            }
        }
        writer.flush();
    }

    private static GenericRow row(int id, int part, Random random) {
        byte[] payload = new byte[100];
        random.nextBytes(payload);
        return GenericRow.of(
                id,
                BinaryString.fromString("p" + part),
                BinaryString.fromBytes(Base64.getEncoder().encode(payload)));
    }
}
