package dev.dredge.faults;

import dev.dredge.harness.SampleTable;
import java.util.Random;
import java.util.concurrent.FutureTask;

/** Keeps overwriting rows. It deletes none, so a reclaimed bucket stays free of tombstones. */
final class Traffic {
    private static final int BATCH_ROWS = 10;
    private static final long PAUSE_MILLIS = 100;

    private final FutureTask<Void> writer;
    private volatile boolean isStopped;

    Traffic(SampleTable table, int rows) {
        writer = new FutureTask<>(() -> write(table, rows));
        Thread thread = new Thread(writer, "traffic");
        thread.setDaemon(true);
        thread.start();
    }

    private Void write(SampleTable table, int rows) throws Exception {
        Random random = new Random(rows);
        int version = 0;
        do {
            table.upsert(random.ints(BATCH_ROWS, 0, rows), ++version);
            Thread.sleep(PAUSE_MILLIS);
        } while (!isStopped);
        return null;
    }

    /** Throws if a write failed. */
    void stop() throws Exception {
        isStopped = true;
        writer.get();
    }
}
