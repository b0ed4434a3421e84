package dev.dredge.server;

import com.google.gson.JsonObject;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.config.MemorySize;
import org.apache.fluss.fs.FsPath;
import org.apache.fluss.utils.TimeUtils;

/** {@code server.yaml} as Fluss's own parsers read it, in the form of Rust's ServerConfig. */
final class ServerSettings {
    private ServerSettings() {}

    static JsonObject of(Configuration configuration, boolean isTabletServer) {
        JsonObject role = new JsonObject();
        role.addProperty("kind", isTabletServer ? "tablet_server" : "coordinator");
        role.addProperty("id", configuration.get(ConfigOptions.TABLET_SERVER_ID));
        JsonObject snapshots = new JsonObject();
        snapshots.addProperty(
                "retained", configuration.get(ConfigOptions.KV_MAX_RETAINED_SNAPSHOTS));
        snapshots.addProperty(
                "interval_ms", configuration.get(ConfigOptions.KV_SNAPSHOT_INTERVAL).toMillis());
        String remote = configuration.get(ConfigOptions.REMOTE_DATA_DIR);

        JsonObject all = new JsonObject();
        all.add("role", role);
        all.add("zookeeper", ZooKeeperSettings.of(configuration));
        all.add("settings", dredgeKeys(configuration));
        all.addProperty("remote_data_dir", remote == null ? null : new FsPath(remote).toString());
        all.addProperty(
                "internal_listener", configuration.get(ConfigOptions.INTERNAL_LISTENER_NAME));
        all.add("snapshots", snapshots);
        all.add("layout", layout(configuration));
        return all;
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

    /** A default that is spelt out must read the same as one that is not. */
    private static JsonObject layout(Configuration configuration) {
        JsonObject layout = new JsonObject();
        layout.addProperty(
                "compression",
                configuration.get(ConfigOptions.KV_COMPRESSION_PER_LEVEL).stream()
                        .map(Enum::name)
                        .collect(Collectors.joining(",")));
        layout.addProperty(
                "bloom-filter", configuration.get(ConfigOptions.KV_USE_BLOOM_FILTER).toString());
        layout.addProperty(
                "dynamic-levels",
                configuration.get(ConfigOptions.KV_USE_DYNAMIC_LEVEL_SIZE).toString());
        return layout;
    }
}
