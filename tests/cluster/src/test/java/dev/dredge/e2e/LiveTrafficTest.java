package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.SampleTable;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class LiveTrafficTest extends SharedClusterTest {
    private static final int ROWS = 40_000;
    private static final int BATCH = 50;

    /** Each thread owns the ids of one lane, spread over all files, so it knows what they hold. */
    private static final int LANES = 3;

    private volatile boolean finished;

    @Test
    void writersAndReadersSeeNoErrorAndNoWrongRow() throws Exception {
        SampleTable table = newTable("traffic", "orders", 2);
        table.loadAndDeleteHalf(ROWS);
        AtomicInteger writes = new AtomicInteger();
        AtomicInteger reads = new AtomicInteger();

        ExecutorService threads = Executors.newCachedThreadPool();
        List<Future<Void>> traffic =
                List.of(
                        threads.submit(writer(table, 0, writes)),
                        threads.submit(writer(table, 1, writes)),
                        threads.submit(reader(table, 2, reads)));
        try {
            for (CompactionMode mode : List.of(RECLAIM, OPTIMIZE, MIGRATE, RECLAIM)) {
                operations.run(CompactionRequest.table(table.path(), mode).withOptions("rate=2mb"));
            }
        } finally {
            finished = true;
            threads.shutdown();
        }
        for (Future<Void> thread : traffic) {
            thread.get();
        }

        assertThat(writes).hasValueGreaterThan(2);
        assertThat(reads).hasValueGreaterThan(1);
        assertThat(table.wrongRows()).isEmpty();
    }

    private Callable<Void> writer(SampleTable table, int lane, AtomicInteger batches) {
        return () -> {
            Random random = new Random(lane);
            while (!finished) {
                List<Integer> updated = someIds(random, lane);
                List<Integer> deleted = someIds(random, lane);
                table.upsert(updated.stream().mapToInt(id -> id), batches.incrementAndGet());
                table.delete(deleted.stream().mapToInt(id -> id));
                assertThat(table.wrongRows(updated)).isEmpty();
                assertThat(table.wrongRows(deleted)).isEmpty();
            }
            return null;
        };
    }

    private Callable<Void> reader(SampleTable table, int lane, AtomicInteger batches) {
        return () -> {
            Random random = new Random(lane);
            while (!finished) {
                assertThat(table.wrongRows(someIds(random, lane))).isEmpty();
                batches.incrementAndGet();
            }
            return null;
        };
    }

    private static List<Integer> someIds(Random random, int lane) {
        return random.ints(BATCH, 0, ROWS / LANES)
                .mapToObj(id -> id * LANES + lane)
                .collect(Collectors.toList());
    }
}
