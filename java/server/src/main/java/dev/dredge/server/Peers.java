package dev.dredge.server;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.server.fluss.Daemons;
import dev.dredge.server.fluss.Versions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.fluss.cluster.ServerNode;
import org.apache.fluss.cluster.ServerType;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.exception.DatabaseNotExistException;
import org.apache.fluss.exception.InvalidDatabaseException;
import org.apache.fluss.exception.UnknownServerException;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metrics.registry.NOPMetricRegistry;
import org.apache.fluss.rpc.RpcClient;
import org.apache.fluss.rpc.messages.GetDatabaseInfoRequest;
import org.apache.fluss.rpc.messages.GetDatabaseInfoResponse;
import org.apache.fluss.rpc.metrics.ClientMetricGroup;
import org.apache.fluss.rpc.protocol.ApiKeys;
import org.apache.fluss.utils.ExceptionUtils;
import org.apache.fluss.utils.IOUtils;

/**
 * Sends Rust's requests to other servers. It logs in as the server does, but has connections of its
 * own, so that Dredge never stands in the way of replication.
 */
final class Peers implements AutoCloseable {
    private final Configuration configuration;
    private RpcClient client;
    private boolean closed;

    Peers(Configuration configuration) {
        this.configuration = new Configuration(configuration);
        this.configuration.set(ConfigOptions.NETTY_CLIENT_NUM_NETWORK_THREADS, 1);
    }

    JsonArray ask(JsonObject request) {
        long timeout = request.get("timeout_ms").getAsLong();
        List<CompletableFuture<JsonObject>> calls = new ArrayList<>();
        for (JsonElement question : request.getAsJsonArray("questions")) {
            ServerNode node = nodeOf(question.getAsJsonObject().getAsJsonObject("peer"));
            calls.add(
                    CompletableFuture.completedFuture(
                                    question.getAsJsonObject().get("request").getAsString())
                            .thenCompose(name -> send(node, name))
                            .orTimeout(timeout, TimeUnit.MILLISECONDS)
                            .handle((reply, failure) -> answer(node, reply, failure)));
        }
        JsonArray answers = new JsonArray();
        calls.forEach(call -> answers.add(call.join()));
        return answers;
    }

    private static ServerNode nodeOf(JsonObject peer) {
        boolean isCoordinator = peer.get("id").isJsonNull();
        return new ServerNode(
                isCoordinator ? 0 : peer.get("id").getAsInt(),
                peer.get("host").getAsString(),
                peer.get("port").getAsInt(),
                isCoordinator ? ServerType.COORDINATOR : ServerType.TABLET_SERVER);
    }

    private CompletableFuture<String> send(ServerNode node, String name) {
        GetDatabaseInfoRequest request = new GetDatabaseInfoRequest().setDatabaseName(name);
        return client().sendRequest(node, ApiKeys.GET_DATABASE_INFO, request)
                .thenApply(response -> ((GetDatabaseInfoResponse) response).getDatabaseJson())
                .thenApply(json -> DatabaseDescriptor.fromJsonBytes(json).getComment().orElse(""));
    }

    private JsonObject answer(ServerNode node, String reply, Throwable failure) {
        JsonObject answer = new JsonObject();
        if (failure == null) {
            answer.addProperty("reply", reply);
            return answer;
        }
        Throwable cause = ExceptionUtils.stripCompletionException(failure);
        if (cause instanceof LinkageError) {
            throw (LinkageError) cause;
        }
        if (cause instanceof TimeoutException) {
            // Fluss keeps a connection by the server's id, and the server may be elsewhere by now.
            client().disconnect(node.uid());
        }
        boolean isFromFluss =
                cause instanceof DatabaseNotExistException
                        || cause instanceof InvalidDatabaseException
                        || cause instanceof UnknownServerException;
        answer.addProperty(isFromFluss ? "refusal" : "silence", cause.toString());
        return answer;
    }

    private synchronized RpcClient client() {
        if (client == null && closed) {
            throw new IllegalStateException("The server is stopping");
        }
        if (client == null) {
            ClientMetricGroup unreported =
                    new ClientMetricGroup(NOPMetricRegistry.INSTANCE, "dredge");
            client = Versions.newRpcClient(configuration, unreported);
        }
        return client;
    }

    /** Netty takes seconds to stop, and the server need not wait for that. */
    @Override
    public synchronized void close() {
        closed = true;
        RpcClient closing = client;
        if (closing != null) {
            try {
                Daemons.start("dredge-peers-close", () -> IOUtils.closeQuietly(closing));
            } catch (OutOfMemoryError noThread) {
                IOUtils.closeQuietly(closing);
            }
        }
    }
}
