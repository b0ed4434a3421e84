package dev.dredge.server.fluss;

import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.fluss.server.kv.snapshot.PeriodicSnapshotManager;

/**
 * The timer of a bucket's periodic snapshots. Not thread-safe.
 *
 * <p>Overlapping snapshots delete each other's files, and {@code triggerSnapshot} would start a
 * second timer for good. So this takes the pending task away, and schedules exactly one again.
 */
final class SnapshotTimer {
    private final PeriodicSnapshotManager manager;
    private boolean isHeld;
    private long dueNanos;
    private Runnable endTurn;

    SnapshotTimer(PeriodicSnapshotManager manager) {
        this.manager = manager;
    }

    /** With an interval of zero, Fluss never schedules a task. */
    boolean isEnabled() {
        synchronized (manager) {
            return Internals.TIMER_TASK.of(manager) != null;
        }
    }

    /** False while one of Fluss's own snapshots is under way. */
    boolean hold() {
        synchronized (manager) {
            if (isHeld || !(Boolean) Internals.TIMER_STARTED.of(manager)) {
                return true;
            }
            ScheduledThreadPoolExecutor timer =
                    (ScheduledThreadPoolExecutor) Internals.TIMER.of(manager);
            RunnableScheduledFuture<?> task =
                    (RunnableScheduledFuture<?>) Internals.TIMER_TASK.of(manager);
            if (task.isCancelled() || !timer.remove(task)) {
                return false;
            }
            dueNanos = System.nanoTime() + task.getDelay(TimeUnit.NANOSECONDS);
            // A turn that is under way sets the timer again when it ends.
            endTurn = Versions.takeSnapshotTurn(manager).orElse(null);
            isHeld = endTurn != null;
            return isHeld;
        }
    }

    /**
     * Only a committed snapshot starts a new interval: a failed one must not put off Fluss's own.
     */
    void release(boolean hasCommitted) {
        if (!isHeld) {
            return;
        }
        isHeld = false;
        endTurn.run();
        if (hasCommitted) {
            Internals.RESTART_TIMER.of(manager);
        } else {
            long left = TimeUnit.NANOSECONDS.toMillis(dueNanos - System.nanoTime());
            Internals.SET_TIMER.of(manager, Math.max(left, 0));
        }
    }
}
