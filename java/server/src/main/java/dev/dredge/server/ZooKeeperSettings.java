package dev.dredge.server;

import com.google.gson.JsonObject;
import dev.dredge.internal.Failure;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.Collections;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.fluss.config.ConfigOptions;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.client.ZKClientConfig;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.common.ClientX509Util;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.common.X509Util;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.server.quorum.QuorumPeerConfig;

/** How Fluss reaches ZooKeeper, in the form that Rust's own client needs. Holds secrets. */
final class ZooKeeperSettings {
    private ZooKeeperSettings() {}

    static JsonObject of(Configuration configuration) {
        JsonObject settings = new JsonObject();
        settings.addProperty("address", configuration.get(ConfigOptions.ZOOKEEPER_ADDRESS));
        settings.addProperty("root", configuration.get(ConfigOptions.ZOOKEEPER_ROOT));
        settings.addProperty(
                "session_timeout_ms",
                configuration.get(ConfigOptions.ZOOKEEPER_SESSION_TIMEOUT).toMillis());
        String file = configuration.get(ConfigOptions.ZOOKEEPER_CONFIG_PATH);
        try (X509Util names = new ClientX509Util()) {
            ZKClientConfig client = file == null ? new ZKClientConfig() : new ZKClientConfig(file);
            settings.add("login", login(client));
            if (client.getBoolean(ZKClientConfig.SECURE_CLIENT)) {
                settings.add("tls", tls(client, names));
            }
        } catch (QuorumPeerConfig.ConfigException | IOException | GeneralSecurityException e) {
            throw unsupported("its settings or key stores cannot be read (" + e + ")");
        }
        return settings;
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

    private static JsonObject tls(ZKClientConfig client, X509Util names)
            throws IOException, GeneralSecurityException {
        if (client.getProperty(names.getSslContextSupplierClassProperty()) != null) {
            throw unsupported("its TLS context comes from a Java class");
        }
        JsonObject tls = new JsonObject();
        tls.addProperty("trusted", trusted(client, names));
        tls.add("identity", identity(client, names));
        return tls;
    }

    private static String trusted(ZKClientConfig client, X509Util names)
            throws IOException, GeneralSecurityException {
        String location = client.getProperty(names.getSslTruststoreLocationProperty(), "");
        String password =
                names.getPasswordFromConfigPropertyOrFile(
                        client,
                        names.getSslTruststorePasswdProperty(),
                        names.getSslTruststorePasswdPathProperty());
        String type = client.getProperty(names.getSslTruststoreTypeProperty());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        // Null stands for the JVM's own trust store.
        trust.init(location.isEmpty() ? null : X509Util.loadTrustStore(location, password, type));
        return pem(((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers());
    }

    /** Null if Fluss shows no certificate. */
    private static JsonObject identity(ZKClientConfig client, X509Util names)
            throws IOException, GeneralSecurityException {
        String location = client.getProperty(names.getSslKeystoreLocationProperty(), "");
        if (location.isEmpty()) {
            return null;
        }
        String password =
                names.getPasswordFromConfigPropertyOrFile(
                        client,
                        names.getSslKeystorePasswdProperty(),
                        names.getSslKeystorePasswdPathProperty());
        String type = client.getProperty(names.getSslKeystoreTypeProperty());
        KeyStore store = X509Util.loadKeyStore(location, password, type);
        for (String alias : Collections.list(store.aliases())) {
            byte[] key =
                    store.isKeyEntry(alias)
                            ? store.getKey(alias, password.toCharArray()).getEncoded()
                            : null;
            if (key != null) {
                JsonObject identity = new JsonObject();
                identity.addProperty("certificates", pem(store.getCertificateChain(alias)));
                identity.addProperty("key", pem("PRIVATE KEY", key));
                return identity;
            }
        }
        throw unsupported("its key store has no private key that can be exported");
    }

    private static String pem(Certificate[] certificates) throws GeneralSecurityException {
        StringBuilder text = new StringBuilder();
        for (Certificate certificate : certificates) {
            text.append(pem("CERTIFICATE", certificate.getEncoded()));
        }
        return text.toString();
    }

    private static String pem(String label, byte[] bytes) {
        String base64 = Base64.getMimeEncoder().encodeToString(bytes);
        return "-----BEGIN " + label + "-----\n" + base64 + "\n-----END " + label + "-----\n";
    }

    private static Failure unsupported(String why) {
        return new Failure(
                "UNSUPPORTED",
                "Dredge cannot reach ZooKeeper as Fluss does: "
                        + why
                        + ". It supports SASL digest, and TLS with key store files; it does not"
                        + " support Kerberos.");
    }
}
