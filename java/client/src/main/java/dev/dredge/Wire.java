package dev.dredge;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.fluss.exception.AuthenticationException;
import org.apache.fluss.exception.AuthorizationException;
import org.apache.fluss.exception.DatabaseNotExistException;
import org.apache.fluss.exception.InvalidDatabaseException;
import org.apache.fluss.exception.RetriableException;
import org.apache.fluss.exception.UnknownServerException;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;

/**
 * Dredge's requests inside Fluss's protocol, with their retries. A request is the name of a
 * database that cannot exist, and the reply is that database's comment.
 */
final class Wire {
    /** How long a call goes on trying while no server can answer. */
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    private static final String PREFIX = "$dredge:";
    private static final int VERSION = 1;
    private static final String UNAVAILABLE = "UNAVAILABLE";
    private static final String NOT_INSTALLED = "NOT_INSTALLED";

    /** Each try goes to a random server, and during a roll-out only some have the add-on. */
    private static final int TRIES_BEFORE_NOT_INSTALLED = 16;

    private static final long RETRY_PAUSE_MILLIS = 250;
    private static final long SHORTEST_TRY_MILLIS = 1000;

    /**
     * Fluss's own calls have no time limit, so a frozen server would hold one for ever. A live one
     * explains itself within 25 seconds.
     */
    private static final long LONGEST_TRY_MILLIS = 30_000;

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Transport transport;
    private final Duration timeout;

    Wire(Transport transport, Duration timeout) {
        this.transport = transport;
        this.timeout = timeout;
    }

    /** The arguments are names and values in turn. A null value is left out. */
    static Map<String, Object> command(String name, Object... arguments) {
        Map<String, Object> command = new LinkedHashMap<>();
        command.put("version", VERSION);
        command.put("command", name);
        for (int i = 0; i < arguments.length; i += 2) {
            if (arguments[i + 1] != null) {
                command.put((String) arguments[i], arguments[i + 1]);
            }
        }
        return command;
    }

    /** Gives the reply's result, or throws its error. */
    Fields call(Map<String, Object> command) throws InterruptedException {
        return retry(new Deadline(timeout), encode(command));
    }

    /** As {@link #call}, with the caller's own timeout. Empty if no server could answer in time. */
    Optional<Fields> callUntil(Deadline deadline, Map<String, Object> command)
            throws InterruptedException {
        try {
            return Optional.of(retry(deadline, encode(command)));
        } catch (CompactionException failure) {
            if (isTransient(failure)) {
                return Optional.empty();
            }
            throw failure;
        }
    }

    private Fields retry(Deadline deadline, String request) throws InterruptedException {
        int notInstalledInARow = 0;
        while (true) {
            try {
                return resultOf(parse(send(deadline, request)), deadline);
            } catch (CompactionException failure) {
                if (failure.getCode().equals(NOT_INSTALLED)) {
                    if (++notInstalledInARow == TRIES_BEFORE_NOT_INSTALLED) {
                        throw failure;
                    }
                } else if (isTransient(failure) && !deadline.hasPassed()) {
                    notInstalledInARow = 0;
                    deadline.sleep(RETRY_PAUSE_MILLIS);
                } else {
                    throw failure;
                }
            }
        }
    }

    private static boolean isTransient(CompactionException failure) {
        return failure.getCode().equals(UNAVAILABLE) || failure.getCode().equals("OVERLOADED");
    }

    private String send(Deadline deadline, String request) throws InterruptedException {
        long limitMillis =
                Math.max(
                        SHORTEST_TRY_MILLIS,
                        Math.min(deadline.remainingMillis(), LONGEST_TRY_MILLIS));
        try {
            return transport.getDatabaseComment(request).get(limitMillis, TimeUnit.MILLISECONDS);
        } catch (ExecutionException failure) {
            throw explain(failure.getCause());
        } catch (TimeoutException | RuntimeException failure) {
            throw explain(failure);
        }
    }

    private CompactionException explain(Throwable cause) {
        if (cause instanceof DatabaseNotExistException
                || cause instanceof InvalidDatabaseException
                || cause instanceof AuthorizationException
                || cause instanceof UnknownServerException) {
            // Fluss itself handled the request, as one for a database. Dredge's own refusals,
            // those for lack of rights too, come inside a reply.
            return new CompactionException(
                    NOT_INSTALLED,
                    "Dredge is not running on this Fluss cluster. On every server, put"
                            + " dredge-fluss.jar in lib/, add 'dredge' to metrics.reporters in"
                            + " server.yaml, and restart. If that is done, look for \"Dredge is"
                            + " off\" in the servers' logs.",
                    false,
                    null);
        }
        if (cause instanceof AuthenticationException) {
            return new CompactionException(
                    "NOT_AUTHORIZED",
                    "Fluss refused the login. Check the client.security settings.",
                    false,
                    cause);
        }
        if (cause instanceof RetriableException || cause instanceof TimeoutException) {
            transport.refreshServers();
            return new CompactionException(
                    UNAVAILABLE,
                    "No Fluss server answered. Check that the cluster is up and can be reached.",
                    true,
                    cause);
        }
        return new CompactionException("INTERNAL", "Fluss's client failed: " + cause, false, cause);
    }

    private static String encode(Map<String, Object> command) {
        try {
            byte[] json = JSON.writeValueAsBytes(command);
            return PREFIX + Base64.getUrlEncoder().withoutPadding().encodeToString(json);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    private static Fields parse(String comment) {
        try {
            return new Fields(JSON.readTree(comment));
        } catch (IOException notJson) {
            throw Fields.unreadable("it is not JSON", notJson);
        }
    }

    /** Empty if the cluster does not say. */
    private List<ServerInfo> servers(Deadline deadline) throws InterruptedException {
        try {
            Fields reply = parse(send(deadline, encode(Commands.servers())));
            return reply.requiredObject("result").list("servers", ServerInfo::new);
        } catch (CompactionException noAnswer) {
            return List.of();
        }
    }

    private Fields resultOf(Fields reply, Deadline deadline) throws InterruptedException {
        CompactionException error = reply.error("error").orElse(null);
        if (error != null) {
            throw OldServers.mayExplain(reply, error)
                    ? OldServers.explain(error, servers(deadline))
                    : error;
        }
        long version = reply.requiredNumber("version");
        if (version != VERSION) {
            throw Fields.unreadable("it has version " + version, null);
        }
        return reply.requiredObject("result");
    }
}
