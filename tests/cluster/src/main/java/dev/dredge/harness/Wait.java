package dev.dredge.harness;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/** Polls for a condition. The limit is generous: it ends a hang, and says nothing about speed. */
public final class Wait {
    public static final Duration LIMIT = Duration.ofSeconds(120);

    private static final long POLL_MILLIS = 100;

    private Wait() {}

    public static void until(String what, Callable<Boolean> condition) throws Exception {
        until(what, condition, Boolean::booleanValue);
    }

    /** Gives the first value that passes. */
    public static <T> T until(String what, Callable<T> read, Predicate<T> passes) throws Exception {
        long start = System.nanoTime();
        while (true) {
            T value = read.call();
            if (passes.test(value)) {
                return value;
            }
            if (System.nanoTime() - start > LIMIT.toNanos()) {
                throw new IllegalStateException(
                        "Gave up waiting until " + what + ". Last seen: " + value);
            }
            Thread.sleep(POLL_MILLIS);
        }
    }
}
