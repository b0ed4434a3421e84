package dev.dredge;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A time limit that starts when it is made. */
final class Deadline {
    private final long startNanos = System.nanoTime();
    private final long limitMillis;

    Deadline(Duration limit) {
        this.limitMillis = Math.max(0, TimeUnit.MILLISECONDS.convert(limit));
    }

    long remainingMillis() {
        return Math.max(
                0, limitMillis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos));
    }

    boolean hasPassed() {
        return remainingMillis() == 0;
    }

    /** Sleeps, but not beyond the deadline. */
    void sleep(long millis) throws InterruptedException {
        Thread.sleep(Math.min(millis, remainingMillis()));
    }
}
