package dev.dredge.server;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.dredge.internal.Host;
import dev.dredge.server.fluss.FlussServer;
import dev.dredge.server.fluss.HeldBucket;
import java.nio.file.Path;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.TableBucket;

/** Answers one of Rust's tasks: about remote files, other servers, or this server's buckets. */
final class LentThread implements Host {
    private final FlussServer fluss;
    private final Peers peers;
    private final Configuration settings;
    private volatile HeldBucket bucket;

    LentThread(FlussServer fluss, Peers peers, Configuration settings) {
        this.settings = settings;
        this.fluss = fluss;
        this.peers = peers;
    }

    @Override
    public JsonElement answer(String op, JsonObject request) throws Exception {
        if (request.has("uri")) {
            return RemoteFiles.answer(op, request);
        }
        switch (op) {
            case "data_folders":
                return fluss.localReplicas().dataFolders();
            case "replica":
                return fluss.localReplicas().describe(bucketOf(request), settings);
            case "latest_snapshot":
                return fluss.localReplicas().latestSnapshot(bucketOf(request));
            case "retire_folder":
                Path folder = Path.of(request.get("folder").getAsString());
                String newName = request.get("new_name").getAsString();
                return new JsonPrimitive(
                        fluss.localReplicas().retire(bucketOf(request), folder, newName));
            case "roll_log":
                fluss.localReplicas()
                        .roll(bucketOf(request), request.get("log_offset").getAsLong());
                return null;
            case "authorize_session":
                return fluss.authorize(request);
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
        JsonArray id = request.getAsJsonArray("bucket");
        return new TableBucket(
                id.get(0).getAsLong(),
                id.get(1).isJsonNull() ? null : id.get(1).getAsLong(),
                id.get(2).getAsInt());
    }
}
