package dev.dredge.server.fluss;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Aborts a call when Fluss wants to close its database. Until the call returns, every leader change
 * on the server waits.
 */
final class CloseWatch implements Runnable {
    private static final long POLL_MILLIS = 10;

    /** Holds no state of any server, and no thread while nothing is watched. */
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, Daemons.named("dredge-close-watch"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private final BooleanSupplier isClosing;
    private final Runnable abort;
    private boolean over;

    private CloseWatch(BooleanSupplier isClosing, Runnable abort) {
        this.isClosing = isClosing;
        this.abort = abort;
    }

    /** {@code abort} runs at most once, and never after this has returned. */
    static <T> T during(Callable<T> call, BooleanSupplier isClosing, Runnable abort)
            throws Exception {
        CloseWatch watch = new CloseWatch(isClosing, abort);
        try {
            // This can fail for want of a thread, and still leave the watch scheduled.
            ScheduledFuture<?> polling =
                    TIMER.scheduleWithFixedDelay(
                            watch, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
            try {
                return call.call();
            } finally {
                polling.cancel(false);
            }
        } finally {
            watch.end();
        }
    }

    @Override
    public synchronized void run() {
        if (over) {
            throw new CancellationException("This ends the schedule");
        }
        if (isClosing.getAsBoolean()) {
            over = true;
            abort.run();
        }
    }

    private synchronized void end() {
        over = true;
    }
}
