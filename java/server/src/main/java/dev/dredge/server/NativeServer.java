package dev.dredge.server;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.internal.Bridge;
import dev.dredge.internal.Failure;
import dev.dredge.internal.Host;
import dev.dredge.server.fluss.Caller;
import dev.dredge.server.fluss.Daemons;
import dev.dredge.server.fluss.FlussServer;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.utils.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The Rust side of one server, and the threads that Java lends it. */
final class NativeServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NativeServer.class);

    private final Configuration configuration;
    private final FlussServer fluss;
    private final Peers peers;
    private final long id;
    private volatile boolean closed;
    private volatile Throwable failure;

    NativeServer(Configuration configuration, FlussServer fluss, String layout) {
        this.configuration = configuration;
        this.fluss = fluss;
        peers = new Peers(configuration);
        JsonObject open = ServerSettings.of(configuration, fluss.isTabletServer(), layout);
        open.addProperty("op", "open");
        id = call(open, null).getAsLong();
    }

    /** Returns after {@link #stop}. Throws after {@link #fail}. */
    void run() throws ExecutionException {
        Daemons.start("dredge-outbox", this::emptyOutbox);
        call(request("run"), null);
        if (failure != null) {
            throw new ExecutionException(failure);
        }
    }

    /** Turns Dredge off: after this error, the server must not go on saying READY. */
    synchronized void fail(Throwable cause) {
        failure = failure == null ? cause : failure;
        stop();
    }

    String answer(String encoded, Caller caller) {
        JsonObject request = request("answer");
        request.addProperty("request", encoded);
        request.addProperty("principal", caller.principal());
        request.addProperty("queued_ms", caller.waitedMillis());
        return call(request, failingOnLinkageError(caller)).getAsString();
    }

    /** Empty once closed. */
    synchronized Optional<JsonObject> metrics() {
        return closed
                ? Optional.empty()
                : Optional.of(call(request("metrics"), null).getAsJsonObject());
    }

    synchronized void stop() {
        if (!closed) {
            call(request("stop"), null);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        peers.close();
        call(request("close"), null);
    }

    private void emptyOutbox() {
        try {
            while (!closed) {
                JsonObject poll = request("poll");
                poll.addProperty("is_standby", fluss.isStandby());
                JsonObject news = call(poll, null).getAsJsonObject();
                news.getAsJsonArray("lines").forEach(line -> log(line.getAsJsonObject()));
                if (news.get("dropped_lines").getAsLong() > 0) {
                    LOG.warn("{} log lines were dropped.", news.get("dropped_lines"));
                }
                for (int task = news.get("new_tasks").getAsInt(); task > 0; task--) {
                    startTask();
                }
            }
        } catch (ReflectiveOperationException | RuntimeException | Error e) {
            fail(new IllegalStateException("The thread dredge-outbox failed", e));
        }
    }

    /** Such an error shows that the checks at the start have missed something. */
    private Host failingOnLinkageError(Host host) {
        return (op, request) -> {
            try {
                return host.answer(op, request);
            } catch (Exception | LinkageError e) {
                ExceptionUtils.findThrowable(e, LinkageError.class).ifPresent(this::fail);
                throw e;
            }
        };
    }

    private void startTask() {
        try {
            Daemons.start("dredge-task", this::work);
        } catch (OutOfMemoryError noThread) {
            LOG.warn("A task fails, because its thread cannot start: {}", noThread.toString());
            call(request("drop_task"), null);
        }
    }

    private void work() {
        try {
            call(
                    request("work"),
                    failingOnLinkageError(new LentThread(fluss, peers, configuration)));
        } catch (Failure e) {
            if (!closed) {
                LOG.error("{}", e.getMessage());
            }
        }
    }

    private static void log(JsonObject line) {
        if (line.get("is_warning").getAsBoolean()) {
            LOG.warn("{}", line.get("text").getAsString());
        } else {
            LOG.info("{}", line.get("text").getAsString());
        }
    }

    private JsonObject request(String op) {
        JsonObject request = Bridge.request(op);
        request.addProperty("id", id);
        return request;
    }

    private static JsonElement call(JsonObject request, Host host) {
        return Bridge.open(Bridge.server(Bridge.encode(request), host));
    }
}
