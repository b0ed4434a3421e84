package dev.dredge.harness;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The main class of every process that the harness starts: {@code Tether OWNER_PID CLASS ARGS...}.
 * It runs the real main class, and halts when the owner is gone, however the owner ended.
 */
public final class Tether {
    private Tether() {}

    public static void main(String[] arguments) throws Throwable {
        long owner = Long.parseLong(arguments[0]);
        Thread watch = new Thread(() -> haltWhenOrphaned(owner), "tether");
        watch.setDaemon(true);
        watch.start();

        Object rest = Arrays.copyOfRange(arguments, 2, arguments.length);
        try {
            Class.forName(arguments[1]).getMethod("main", String[].class).invoke(null, rest);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        }
    }

    private static void haltWhenOrphaned(long owner) {
        while (ProcessHandle.current()
                .parent()
                .filter(parent -> parent.pid() == owner)
                .isPresent()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(250));
        }
        Runtime.getRuntime().halt(1);
    }
}
