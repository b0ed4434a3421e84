package dev.dredge.embedded;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.internal.Bridge;
import dev.dredge.internal.Host;
import dev.dredge.internal.NativeLibrary;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * A compaction that runs in the background. Thread-safe.
 *
 * <p>Close it, or see it end, before closing the database or one of its column family handles:
 * RocksJava crashes the JVM if either is closed while in use.
 */
public final class Compaction implements AutoCloseable {
    private final long id;
    private final CompletableFuture<CompactionReport> result = new CompletableFuture<>();
    private final Object handleLock = new Object();

    /** Set when the native handle is released. */
    private CompactionProgress lastProgress;

    private Compaction(long id) {
        this.id = id;
    }

    static Compaction start(JsonObject settings, List<Host> families) {
        NativeLibrary.load(null);
        Compaction compaction = new Compaction(call(settings, null).getAsLong());
        Thread thread = new Thread(() -> compaction.run(families), "dredge-compaction");
        thread.setDaemon(true);
        thread.start();
        return compaction;
    }

    /** Where the work stands now. */
    public CompactionProgress progress() {
        synchronized (handleLock) {
            return lastProgress != null
                    ? lastProgress
                    : new CompactionProgress(call("progress", null).getAsJsonObject());
        }
    }

    /** Asks the work to end after the running step, and returns at once. Work done is kept. */
    public void cancel() {
        synchronized (handleLock) {
            if (lastProgress == null) {
                call("cancel", null);
            }
        }
    }

    /** Whether the work has ended, in any way. */
    public boolean isDone() {
        return result.isDone();
    }

    /**
     * Waits for the end. A cancelled compaction returns a report too.
     *
     * @throws DredgeException if the compaction failed
     * @throws InterruptedException if this thread is interrupted; the compaction goes on
     */
    public CompactionReport await() throws InterruptedException {
        try {
            return result.get();
        } catch (ExecutionException e) {
            throw DredgeException.of(e.getCause());
        }
    }

    /** Cancels, then waits until the database is no longer touched, even if interrupted. */
    @Override
    public void close() {
        cancel();
        result.exceptionally(failure -> null).join();
    }

    private void run(List<Host> families) {
        try {
            result.complete(compactAndRelease(families));
        } catch (RuntimeException | Error e) {
            result.completeExceptionally(e);
        }
    }

    private CompactionReport compactAndRelease(List<Host> families) {
        try {
            CompactionReport report = null;
            for (Host family : families) {
                report = new CompactionReport(call("run", family).getAsJsonObject());
                if (report.isCancelled()) {
                    break;
                }
            }
            return report;
        } finally {
            synchronized (handleLock) {
                lastProgress = progress();
                call("close", null);
            }
        }
    }

    private JsonElement call(String op, Host host) {
        JsonObject request = Bridge.request(op);
        request.addProperty("id", id);
        return call(request, host);
    }

    private static JsonElement call(JsonObject request, Host host) {
        return Bridge.open(Bridge.embedded(Bridge.encode(request), host));
    }
}
