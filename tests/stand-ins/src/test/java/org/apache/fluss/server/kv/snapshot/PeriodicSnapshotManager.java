package org.apache.fluss.server.kv.snapshot;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/** Takes turns as in Fluss's proposed compaction. A snapshot runs until the test ends it. */
public final class PeriodicSnapshotManager {
    private final ScheduledExecutorService periodicExecutor;
    private final SnapshotTarget target;
    private final boolean started = Boolean.TRUE;
    private ScheduledFuture<?> scheduledTask;
    private Execution active;
    private Execution manual;

    public interface SnapshotTarget {
        Optional<SnapshotRunnable> initSnapshot(boolean force, Executor lock);
    }

    public static final class SnapshotRunnable {}

    private static final class Execution {
        private Execution(boolean force) {}
    }

    public PeriodicSnapshotManager(ScheduledExecutorService timer, SnapshotTarget target) {
        periodicExecutor = timer;
        this.target = target;
        scheduleNextSnapshot();
    }

    public synchronized CompletableFuture<Void> triggerSnapshotAfterCompaction() {
        scheduledTask.cancel(false);
        manual = new Execution(true);
        active = active == null ? manual : active;
        return new CompletableFuture<>();
    }

    public synchronized boolean isTakingOwnSnapshot() {
        return manual != null && manual == active;
    }

    public void endOwnSnapshot() {
        finish(manual, null, null);
    }

    public SnapshotTarget target() {
        return target;
    }

    private synchronized void finish(Execution ended, CompletedSnapshotHandle made, Throwable why) {
        if (ended == active) {
            manual = manual == ended ? null : manual;
            active = manual;
            scheduleNextSnapshot();
        }
    }

    private void scheduleNextSnapshot() {
        scheduleNextSnapshot(TimeUnit.HOURS.toMillis(1));
    }

    private synchronized void scheduleNextSnapshot(long millis) {
        if (started && active == null) {
            if (scheduledTask != null) {
                scheduledTask.cancel(false);
            }
            scheduledTask = periodicExecutor.schedule(() -> {}, millis, TimeUnit.MILLISECONDS);
        }
    }
}
