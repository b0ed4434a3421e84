package dev.dredge.server;

import com.google.gson.JsonObject;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.Collections;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.client.ZKClientConfig;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.common.X509Util;

/** The key stores of Fluss's ZooKeeper client, as PEM. Holds secrets. */
final class ZooKeeperTls {
    private final ZKClientConfig client;
    private final X509Util names;

    ZooKeeperTls(ZKClientConfig client, X509Util names) {
        this.client = client;
        this.names = names;
    }

    JsonObject settings() throws IOException, GeneralSecurityException {
        if (client.getProperty(names.getSslContextSupplierClassProperty()) != null) {
            throw ZooKeeperSettings.unsupported("its TLS context comes from a Java class");
        }
        JsonObject tls = new JsonObject();
        tls.addProperty("trusted", trusted());
        tls.add("identity", identity());
        return tls;
    }

    private String trusted() throws IOException, GeneralSecurityException {
        String location = client.getProperty(names.getSslTruststoreLocationProperty(), "");
        String password =
                password(
                        names.getSslTruststorePasswdProperty(),
                        names.getSslTruststorePasswdPathProperty());
        String type = client.getProperty(names.getSslTruststoreTypeProperty());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        // Null stands for the JVM's own trust store.
        trust.init(location.isEmpty() ? null : X509Util.loadTrustStore(location, password, type));
        return pem(((X509TrustManager) trust.getTrustManagers()[0]).getAcceptedIssuers());
    }

    /** Null if Fluss shows no certificate. */
    private JsonObject identity() throws IOException, GeneralSecurityException {
        String location = client.getProperty(names.getSslKeystoreLocationProperty(), "");
        if (location.isEmpty()) {
            return null;
        }
        String password =
                password(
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
        throw ZooKeeperSettings.unsupported(
                "its key store has no private key that can be exported");
    }

    private String password(String property, String fileProperty) {
        return names.getPasswordFromConfigPropertyOrFile(client, property, fileProperty);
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
}
