package dev.dredge.harness;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.KeyStore;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Locks a cluster down: SASL and ACLs in Fluss; mutual TLS and SASL digest in ZooKeeper. */
public final class Security {
    public static final String SUPER_USER = "admin";

    /** Every password of the cluster ends with this. */
    public static final String SECRET = "-do-not-log";

    private static final String STORE_PASSWORD = "store" + SECRET;
    private static final String ZOOKEEPER =
            "org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper";

    private Security() {}

    /** Before the cluster starts. Its own connection then logs in as {@link #SUPER_USER}. */
    public static void apply(LocalCluster cluster, List<String> users) throws Exception {
        secureZooKeeper(cluster, "dns:localhost,ip:" + Loopback.HOST);
        String accounts =
                users.stream()
                        .map(user -> " user_" + user + "=\"" + user + SECRET + "\"")
                        .collect(Collectors.joining());
        cluster.set("internal.listener.name", "INTERNAL")
                .set("security.protocol.map", "FLUSS:SASL")
                .set("security.sasl.enabled.mechanisms", "PLAIN")
                .set(
                        "security.sasl.plain.jaas.config",
                        "org.apache.fluss.security.auth.sasl.plain.PlainLoginModule required"
                                + accounts
                                + ";")
                .set("authorizer.enabled", "true")
                .set("super.users", "User:" + SUPER_USER);
        for (FlussServer server : cluster.flussServers()) {
            server.set(
                    "bind.listeners",
                    "FLUSS://" + server.address() + ",INTERNAL://" + Loopback.HOST + ":0");
        }
        cluster.setClientSettings(login(SUPER_USER));
    }

    public static Map<String, String> login(String user) {
        return Map.of(
                "client.security.protocol",
                "SASL",
                "client.security.sasl.mechanism",
                "PLAIN",
                "client.security.sasl.username",
                user,
                "client.security.sasl.password",
                user + SECRET);
    }

    /** {@code hosts} are those that the certificate names, in the form that keytool takes. */
    public static void secureZooKeeper(LocalCluster cluster, String hosts) throws Exception {
        ZooKeeperServer zooKeeper = (ZooKeeperServer) cluster.zooKeeper();
        Path folder = zooKeeper.folder();
        List<String> tls = createStores(folder, hosts);
        String module = ZOOKEEPER + ".server.auth.DigestLoginModule required ";
        Path jaas =
                Files.write(
                        folder.resolve("jaas.conf"),
                        List.of(
                                "Server { " + module + "user_fluss=\"zk" + SECRET + "\"; };",
                                "Client { " + module + "username=\"fluss\"",
                                "password=\"zk" + SECRET + "\"; };"));
        String jaasFlag = "-Djava.security.auth.login.config=" + jaas;

        zooKeeper.acceptOnlyTls();
        zooKeeper.addJvmFlag(jaasFlag);
        zooKeeper.addJvmFlag("-Dzookeeper.sessionRequireClientSASLAuth=true");
        zooKeeper.addJvmFlag(
                "-Dzookeeper.authProvider.1="
                        + ZOOKEEPER
                        + ".server.auth.SASLAuthenticationProvider");
        zooKeeper.addJvmFlag(
                "-Dzookeeper.serverCnxnFactory=" + ZOOKEEPER + ".server.NettyServerCnxnFactory");
        tls.forEach(setting -> zooKeeper.addJvmFlag("-D" + setting));

        Path client = Files.write(folder.resolve("client.properties"), tls);
        Files.write(
                client,
                List.of(
                        "zookeeper.client.secure=true",
                        "zookeeper.clientCnxnSocket=" + ZOOKEEPER + ".ClientCnxnSocketNetty"),
                StandardOpenOption.APPEND);
        cluster.set("zookeeper.client.config-path", client.toString());
        cluster.flussServers().forEach(server -> server.addJvmFlag(jaasFlag));
    }

    /** One self-signed certificate for both sides. Gives the settings that name its stores. */
    private static List<String> createStores(Path folder, String hosts) throws Exception {
        Path keys = folder.resolve("keys.p12");
        Path trusted = folder.resolve("trusted.jks");
        Process keytool =
                new ProcessBuilder(
                                Path.of(System.getProperty("java.home"), "bin", "keytool")
                                        .toString(),
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=test",
                                "-ext",
                                "san=" + hosts,
                                "-keystore",
                                keys.toString(),
                                "-storepass",
                                STORE_PASSWORD)
                        .start();
        if (keytool.waitFor() != 0) {
            throw new IOException("keytool failed.");
        }
        char[] password = STORE_PASSWORD.toCharArray();
        KeyStore trust = KeyStore.getInstance("JKS");
        trust.load(null, null);
        trust.setCertificateEntry(
                "test", KeyStore.getInstance(keys.toFile(), password).getCertificate("mykey"));
        try (OutputStream out = Files.newOutputStream(trusted)) {
            trust.store(out, password);
        }
        return List.of(
                "zookeeper.ssl.keyStore.location=" + keys,
                "zookeeper.ssl.keyStore.password=" + STORE_PASSWORD,
                "zookeeper.ssl.trustStore.location=" + trusted,
                "zookeeper.ssl.trustStore.password=" + STORE_PASSWORD);
    }
}
