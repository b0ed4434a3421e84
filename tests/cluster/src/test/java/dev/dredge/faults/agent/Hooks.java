package dev.dredge.faults.agent;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The server's end of the faults. A test's orders are files in a folder, each named after its
 * {@link Point}: {@code fail}, or {@code hold COUNT UNIQUE-ID} for as long as the file stays.
 */
public final class Hooks {
    /** Gains a line whenever a thread reaches a point. */
    public static final String TRACE = "trace";

    /** An order that gives RocksDB this many threads for its own compactions. */
    public static final String COMPACTION_THREADS = "compaction-threads";

    /** At a point in the database: holds a RocksDB snapshot for as long as the order stays. */
    public static final String PIN = "pin";

    /** At any point: throws a LinkageError. */
    public static final String UNLINK = "unlink";

    private static final Map<String, Integer> ARRIVALS = new ConcurrentHashMap<>();
    private static final Set<Object> ABORTED =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private static Path folder;

    private Hooks() {}

    static void start(Path orders) {
        folder = orders;
        Thread thread = new Thread(Hooks::obeyThreadOrders, "faults");
        thread.setDaemon(true);
        thread.start();
    }

    public static void reach(String point, Object owner, String bucketFolder) {
        if (isSelfTest(point, bucketFolder)) {
            return;
        }
        if (point.equals(Point.ABORT_BEGINS.name())) {
            ABORTED.add(owner);
        }
        String order = order(point);
        boolean isHeld =
                order.startsWith("hold")
                        && ARRIVALS.merge(order, 1, Integer::sum)
                                <= Integer.parseInt(order.split(" ")[1]);
        trace(point + " " + isHeld + " " + System.nanoTime() + " " + bucketFolder);
        if (order.equals(PIN)) {
            pin(point, owner);
        }
        if (order.equals("fail") && point.equals(Point.THREAD_START_BEGINS.name())) {
            throw new OutOfMemoryError("unable to create native thread, as a test asked");
        }
        if (order.equals(UNLINK)) {
            throw new NoSuchMethodError("A test took a method away at " + point);
        }
        if (order.equals("fail")) {
            throw new IllegalStateException("A test made " + point + " fail");
        }
        // A held call into RocksDB stands for a long one, which an abort ends too.
        while (isHeld && order.equals(order(point)) && !ABORTED.contains(owner)) {
            pause(20);
        }
    }

    private static boolean isSelfTest(String point, String bucketFolder) {
        return bucketFolder.contains("dredge-self-test")
                || point.startsWith("LEASE") && Thread.currentThread().getName().equals("dredge");
    }

    private static void pin(String point, Object database) {
        Object db;
        try {
            Field field = database.getClass().getDeclaredField("db");
            field.setAccessible(true);
            db = field.get(database);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        Object snapshot = AnyRocksJava.call(db, "getSnapshot");
        Runnable release =
                () -> {
                    while (order(point).equals(PIN)) {
                        pause(20);
                    }
                    AnyRocksJava.call(db, "releaseSnapshot", snapshot);
                };
        new Thread(release, "pin").start();
    }

    private static void obeyThreadOrders() {
        while (true) {
            String threads = order(COMPACTION_THREADS);
            if (!threads.isEmpty()) {
                AnyRocksJava.setCompactionThreads(Integer.parseInt(threads));
                folder.resolve(COMPACTION_THREADS).toFile().delete();
            }
            pause(200);
        }
    }

    private static String order(String name) {
        try {
            return Files.readString(folder.resolve(name));
        } catch (NoSuchFileException none) {
            return "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static synchronized void trace(String line) {
        try {
            Files.writeString(folder.resolve(TRACE), line + "\n", CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Keeps an interrupt for the code that it was meant for. */
    private static void pause(long millis) {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    }
}
