package dev.dredge.embedded;

import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Measures extra disk: the furthest that a folder rises above its smallest size so far. */
final class DiskWatch implements AutoCloseable {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private final Path folder;
    private long lowest;
    private long previous;
    private volatile long peak;

    DiskWatch(Path folder, long periodMillis) {
        this.folder = folder;
        this.lowest = Folders.bytes(folder);
        this.previous = lowest;
        timer.scheduleWithFixedDelay(this::sample, 0, periodMillis, TimeUnit.MILLISECONDS);
    }

    long peakBytes() {
        return peak;
    }

    private void sample() {
        long bytes = Folders.bytes(folder);
        // A listing is not atomic: one sample can miss both an old file and its replacement.
        lowest = Math.min(lowest, Math.max(bytes, previous));
        previous = bytes;
        peak = Math.max(peak, bytes - lowest);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
