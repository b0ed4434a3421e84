package dev.dredge.server;

import com.google.gson.JsonObject;
import dev.dredge.internal.Failure;
import dev.dredge.server.fluss.Answerer;
import dev.dredge.server.fluss.Caller;
import dev.dredge.server.fluss.Daemons;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Takes clients' requests off Fluss's RPC threads, which never wait for Dredge. */
final class Requests implements Answerer {
    /** Rust's {@code turns.rs} shares these out, so that some are always free. */
    private static final int THREADS = 8;

    private static final int QUEUED = 64;

    /** Rust refuses a request of this length, so a longer one need not be kept whole. */
    private static final int KEPT_CHARS = 100_000;

    /** Begins another server's request, which must never queue behind one that waits for it. */
    private static final String PEER_MARK = ".";

    private final ThreadPoolExecutor forClients = newPool();
    private final ThreadPoolExecutor forPeers = newPool();

    private volatile NativeServer server;
    private volatile String refusal = error("UNAVAILABLE", "Dredge is starting. Try again.", true);

    private static ThreadPoolExecutor newPool() {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(
                        THREADS,
                        THREADS,
                        10,
                        TimeUnit.SECONDS,
                        new ArrayBlockingQueue<>(QUEUED),
                        Daemons.named("dredge-request"));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    void serve(NativeServer started) {
        server = started;
    }

    void turnOff(String reason) {
        refuse(error("NOT_INSTALLED", "Dredge is off on the server. " + reason, false));
    }

    void close() {
        refuse(error("UNAVAILABLE", "The server is stopping. Try again.", true));
        forClients.shutdown();
        forPeers.shutdown();
    }

    @Override
    public CompletableFuture<String> answer(String request, Supplier<Caller> sender) {
        NativeServer current = server;
        if (current == null) {
            return CompletableFuture.completedFuture(refusal);
        }
        String kept = request.substring(0, Math.min(request.length(), KEPT_CHARS));
        ThreadPoolExecutor pool = request.startsWith(PEER_MARK) ? forPeers : forClients;
        try {
            Caller caller = sender.get();
            return CompletableFuture.supplyAsync(() -> answer(current, kept, caller), pool);
        } catch (LinkageError e) {
            current.fail(e);
            return CompletableFuture.completedFuture(error("INTERNAL", e.toString(), false));
        } catch (RejectedExecutionException e) {
            String message = "The server has too many Dredge requests waiting. Send fewer at once.";
            return CompletableFuture.completedFuture(error("OVERLOADED", message, true));
        } catch (OutOfMemoryError noThread) {
            // This is one of Fluss's RPC threads, which the error would end.
            String message = "The server cannot start a thread for the request. Try again.";
            return CompletableFuture.completedFuture(error("OVERLOADED", message, true));
        }
    }

    private void refuse(String reply) {
        refusal = reply;
        server = null;
    }

    private static String answer(NativeServer server, String request, Caller caller) {
        try {
            return server.answer(request, caller);
        } catch (Failure e) {
            return error(e.code, e.getMessage(), e.retryable);
        }
    }

    /** For the few replies that Rust is not there to make. */
    private static String error(String code, String message, boolean retryable) {
        JsonObject error = new JsonObject();
        error.addProperty("code", code);
        error.addProperty("message", message);
        error.addProperty("retryable", retryable);
        JsonObject reply = new JsonObject();
        reply.addProperty("version", 1);
        reply.add("error", error);
        return reply.toString();
    }
}
