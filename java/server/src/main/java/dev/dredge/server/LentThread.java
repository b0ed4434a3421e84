package dev.dredge.server;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.dredge.internal.Host;
import dev.dredge.server.fluss.FlussServer;
import dev.dredge.server.fluss.HeldBucket;
import org.apache.fluss.metadata.TableBucket;

/** Answers one of Rust's tasks: about remote files, other servers, or a bucket that it opens. */
final class LentThread implements Host {
    private final FlussServer fluss;
    private final Peers peers;
    private volatile HeldBucket bucket;

    LentThread(FlussServer fluss, Peers peers) {
        this.fluss = fluss;
        this.peers = peers;
    }

    @Override
    public JsonElement answer(String op, JsonObject request) throws Exception {
        if (request.has("uri")) {
            return RemoteFiles.answer(op, request);
        }
        switch (op) {
            case "wake":
                fluss.wake(bucketOf(request));
                return null;
            case "open":
                bucket = fluss.open(bucketOf(request));
                return bucket.describe();
            case "ask_servers":
                return peers.ask(request);
            case "close":
                if (bucket != null) {
                    bucket.close();
                }
                return null;
            default:
                return bucket.answer(op, request);
        }
    }

    private static TableBucket bucketOf(JsonObject request) {
        JsonElement partition = request.get("partition_id");
        return new TableBucket(
                request.get("table_id").getAsLong(),
                partition.isJsonNull() ? null : partition.getAsLong(),
                request.get("bucket").getAsInt());
    }
}
