package dev.dredge.server;

import com.google.gson.JsonObject;
import dev.dredge.server.fluss.Versions;
import java.util.function.Supplier;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.config.MemorySize;
import org.apache.fluss.fs.FsPath;
import org.apache.fluss.utils.TimeUtils;

/** {@code server.yaml} as Fluss's own parsers read it, in the form of Rust's ServerConfig. */
final class ServerSettings {
    private ServerSettings() {}

    static JsonObject of(Configuration configuration, boolean isTabletServer, String layout) {
        JsonObject role = new JsonObject();
        role.addProperty("kind", isTabletServer ? "tablet_server" : "coordinator");
        role.addProperty("id", configuration.get(ConfigOptions.TABLET_SERVER_ID));
        JsonObject snapshots = new JsonObject();
        snapshots.addProperty(
                "retained", configuration.get(ConfigOptions.KV_MAX_RETAINED_SNAPSHOTS));
        snapshots.addProperty(
                "interval_ms", configuration.get(ConfigOptions.KV_SNAPSHOT_INTERVAL).toMillis());

        JsonObject all = new JsonObject();
        all.add("role", role);
        all.add("zookeeper", ZooKeeperSettings.of(configuration));
        all.add("settings", dredgeKeys(configuration));
        all.addProperty("remote_data_dir", path(Versions.remoteFolder(configuration)));
        all.addProperty(
                "single_remote_data_dir", path(configuration.get(ConfigOptions.REMOTE_DATA_DIR)));
        all.addProperty(
                "internal_listener", configuration.get(ConfigOptions.INTERNAL_LISTENER_NAME));
        all.add("snapshots", snapshots);
        all.addProperty("layout", layout);
        return all;
    }

    private static String path(String text) {
        return text == null || text.isBlank() ? null : new FsPath(text).toString();
    }

    /** Rust knows which kind of value each key has, and picks that reading. */
    private static JsonObject dredgeKeys(Configuration configuration) {
        JsonObject settings = new JsonObject();
        configuration
                .toMap()
                .forEach(
                        (key, text) -> {
                            if (key.startsWith("dredge.")) {
                                settings.add(key, readings(text));
                            }
                        });
        return settings;
    }

    private static JsonObject readings(String text) {
        JsonObject readings = new JsonObject();
        readings.addProperty("text", text);
        readings.addProperty("bytes", ifReadable(() -> MemorySize.parseBytes(text)));
        readings.addProperty("millis", ifReadable(() -> TimeUtils.parseDuration(text).toMillis()));
        return readings;
    }

    private static Long ifReadable(Supplier<Long> read) {
        try {
            return read.get();
        } catch (IllegalArgumentException | ArithmeticException anotherKind) {
            return null;
        }
    }
}
