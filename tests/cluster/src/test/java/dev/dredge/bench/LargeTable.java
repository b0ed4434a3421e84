package dev.dredge.bench;

import static dev.dredge.CompactionMode.RECLAIM;

import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;

/** A table whose buckets hold about 100 MB each. */
final class LargeTable {
    private static final int ROWS_PER_BUCKET = 470_000;

    final SampleTable table;
    final int rows;

    private final LocalCluster cluster;
    private final Random random = new Random(1);

    LargeTable(LocalCluster cluster, int buckets) throws Exception {
        this.cluster = cluster;
        rows = buckets * ROWS_PER_BUCKET;
        table = new SampleTable(cluster, TablePath.of("bench", "large"), buckets);
        table.upsert(IntStream.range(0, rows), 0);
    }

    /** Deletes rows all over the table, so that a RECLAIM rewrites every file. */
    void scatterDeletes() throws Exception {
        table.delete(random.ints(rows / 200, 0, rows));
    }

    String startReclaim(String options) throws Exception {
        CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);
        return cluster.compactions().compact(request.withOptions(options)).get();
    }

    CompactionInfo awaitSuccess(String id) throws Exception {
        new Operations(cluster).awaitSuccess(id);
        return cluster.compactions().getCompaction(id).get();
    }

    CompactionInfo reclaim() throws Exception {
        scatterDeletes();
        return awaitSuccess(startReclaim(null));
    }
}
