package dev.dredge.server;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.fluss.config.Configuration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Settings that Rust's client cannot follow are named, so that Dredge can say why it is off. */
class ZooKeeperSettingsTest {
    private static final String JAAS_FILE = "java.security.auth.login.config";

    @TempDir Path folder;

    @AfterEach
    void forgetJaas() {
        System.clearProperty(JAAS_FILE);
        javax.security.auth.login.Configuration.setConfiguration(null);
    }

    @Test
    void kerberos() throws Exception {
        String section = "Client { com.sun.security.auth.module.Krb5LoginModule required; };";
        System.setProperty(
                JAAS_FILE, Files.writeString(folder.resolve("jaas"), section).toString());

        assertThatThrownBy(() -> ZooKeeperSettings.of(new Configuration()))
                .hasMessageContainingAll("Krb5LoginModule", "does not support Kerberos");
    }

    @Test
    void aKeyStoreThatCannotBeRead() throws Exception {
        Path file =
                Files.write(
                        folder.resolve("client.properties"),
                        List.of(
                                "zookeeper.client.secure=true",
                                "zookeeper.ssl.keyStore.location=" + folder.resolve("missing.p12"),
                                "zookeeper.ssl.keyStore.password=hunter2"));
        Configuration configuration =
                Configuration.fromMap(Map.of("zookeeper.client.config-path", file.toString()));

        assertThatThrownBy(() -> ZooKeeperSettings.of(configuration))
                .hasMessageContainingAll("cannot be read", "missing.p12")
                .hasMessageNotContaining("hunter2");
    }
}
