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

    SnapshotTimer(PeriodicSnapshotManager manager) {
        this.manager = manager;
    }

    /** With an interval of zero, Fluss never schedules a task. */
    boolean isEnabled() {
        synchronized (manager) {
            return Member.TIMER_TASK.of(manager) != null;
        }
    }

    /** False while one of Fluss's own snapshots is under way. */
    boolean hold() {
        synchronized (manager) {
            if (isHeld || !(Boolean) Member.TIMER_STARTED.of(manager)) {
                return true;
            }
            ScheduledThreadPoolExecutor timer =
                    (ScheduledThreadPoolExecutor) Member.TIMER.of(manager);
            RunnableScheduledFuture<?> task =
                    (RunnableScheduledFuture<?>) Member.TIMER_TASK.of(manager);
            isHeld = timer.remove(task);
            dueNanos = System.nanoTime() + task.getDelay(TimeUnit.NANOSECONDS);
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
        if (hasCommitted) {
            Member.RESTART_TIMER.of(manager);
        } else {
            long left = TimeUnit.NANOSECONDS.toMillis(dueNanos - System.nanoTime());
            Member.SET_TIMER.of(manager, Math.max(left, 0));
        }
    }
}
