package dev.dredge.harness;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;

/** The ZooKeeper that is inside Fluss's server jar. */
final class ZooKeeperServer extends Server {
    private static final String MAIN_CLASS =
            "org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.server.quorum.QuorumPeerMain";

    private String portSetting = "clientPort";

    ZooKeeperServer(WorkFolder work) throws IOException {
        super("zookeeper", work);
        addJvmFlag(ClassArchive.flagFor("zookeeper"));
    }

    void acceptOnlyTls() {
        portSetting = "secureClientPort";
    }

    @Override
    List<String> prepare(List<String> flags) throws IOException {
        Properties settings = new Properties();
        settings.setProperty("dataDir", folder().resolve("data").toString());
        settings.setProperty(portSetting, Integer.toString(port()));
        settings.setProperty(portSetting + "Address", Loopback.HOST);
        settings.setProperty("admin.enableServer", "false");
        // Sessions expire on a tick, and a killed server cannot return before its session has.
        settings.setProperty("tickTime", "500");
        settings.setProperty("maxSessionTimeout", "60000");
        Path file = folder().resolve("zoo.cfg");
        try (OutputStream out = Files.newOutputStream(file)) {
            settings.store(out, null);
        }
        return Jvm.command(
                flags,
                Checkout.classPath(Fluss.CHOSEN.jars(), List.of()),
                MAIN_CLASS,
                file.toString());
    }
}
