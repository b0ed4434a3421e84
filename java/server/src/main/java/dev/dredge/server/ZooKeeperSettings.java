package dev.dredge.server;

import com.google.gson.JsonObject;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;

/** How Fluss reaches ZooKeeper, for Rust's own client. */
final class ZooKeeperSettings {
    private ZooKeeperSettings() {}

    static JsonObject of(Configuration configuration) {
        JsonObject settings = new JsonObject();
        settings.addProperty("address", configuration.get(ConfigOptions.ZOOKEEPER_ADDRESS));
        settings.addProperty("root", configuration.get(ConfigOptions.ZOOKEEPER_ROOT));
        settings.addProperty(
                "session_timeout_ms",
                configuration.get(ConfigOptions.ZOOKEEPER_SESSION_TIMEOUT).toMillis());
        return settings;
    }
}
