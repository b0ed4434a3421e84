package dev.dredge.server;

import com.google.gson.JsonObject;
import dev.dredge.internal.Failure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.StringJoiner;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.server.zk.ZooKeeperUtils;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.client.ConnectStringParser;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.client.ZKClientConfig;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.common.ClientX509Util;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.common.X509Util;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/** How Fluss reaches ZooKeeper, in the form that Rust's own client needs. Holds secrets. */
final class ZooKeeperSettings {
    private ZooKeeperSettings() {}

    static JsonObject of(Configuration configuration) {
        JsonObject settings = new JsonObject();
        settings.addProperty("address", address(configuration));
        settings.addProperty(
                "root",
                ZooKeeperUtils.generateZookeeperPath(
                        configuration.get(ConfigOptions.ZOOKEEPER_ROOT)));
        settings.addProperty(
                "session_timeout_ms",
                configuration.get(ConfigOptions.ZOOKEEPER_SESSION_TIMEOUT).toMillis());
        String file = configuration.get(ConfigOptions.ZOOKEEPER_CONFIG_PATH);
        try (X509Util names = new ClientX509Util()) {
            ZKClientConfig client = file == null ? new ZKClientConfig() : new ZKClientConfig(file);
            settings.add("login", login(client));
            if (client.getBoolean(ZKClientConfig.SECURE_CLIENT)) {
                settings.add("tls", new ZooKeeperTls(client, names).settings());
            }
        } catch (QuorumPeerConfig.ConfigException | IOException | GeneralSecurityException e) {
            throw unsupported("its settings or key stores cannot be read (" + e + ")");
        }
        return settings;
    }

    /** What Fluss's client makes of the setting, in the one form that every client reads. */
    private static String address(Configuration configuration) {
        ConnectStringParser parsed =
                new ConnectStringParser(
                        configuration.getOptional(ConfigOptions.ZOOKEEPER_ADDRESS).orElse(""));
        StringJoiner servers = new StringJoiner(",");
        for (InetSocketAddress server : parsed.getServerAddresses()) {
            String host = server.getHostString();
            servers.add((host.contains(":") ? "[" + host + "]" : host) + ":" + server.getPort());
        }
        return servers + Objects.toString(parsed.getChrootPath(), "");
    }

    /** Null if Fluss does not log in. */
    private static JsonObject login(ZKClientConfig client) {
        String section = client.getProperty(ZKClientConfig.LOGIN_CONTEXT_NAME_KEY, "Client");
        AppConfigurationEntry[] entries = client.isSaslClientEnabled() ? jaas(section) : null;
        if (entries == null || entries.length == 0) {
            return null;
        }
        Object username = entries[0].getOptions().get("username");
        Object password = entries[0].getOptions().get("password");
        if (username == null || password == null) {
            throw unsupported(
                    String.format(
                            "the JAAS section %s (%s) has no username and password",
                            section, entries[0].getLoginModuleName()));
        }
        JsonObject login = new JsonObject();
        login.addProperty("username", username.toString());
        login.addProperty("password", password.toString());
        return login;
    }

    private static AppConfigurationEntry[] jaas(String section) {
        try {
            return javax.security.auth.login.Configuration.getConfiguration()
                    .getAppConfigurationEntry(section);
        } catch (SecurityException noJaasFile) {
            // ZooKeeper's own client also goes on without a login.
            return null;
        }
    }

    static Failure unsupported(String why) {
        return new Failure(
                "UNSUPPORTED",
                "Dredge cannot reach ZooKeeper as Fluss does: "
                        + why
                        + ". It supports SASL digest, and TLS with key store files; it does not"
                        + " support Kerberos.");
    }
}
