package dev.dredge.harness;

import dev.dredge.CompactionAdmin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.utils.IOUtils;

/**
 * Stock Fluss on loopback, with the add-on from dist/: ZooKeeper, a coordinator and TabletServers,
 * each a process of its own. None outlives this JVM.
 *
 * <pre>{@code
 * try (LocalCluster cluster = new LocalCluster("example", 2)) {
 *     cluster.set("kv.snapshot.interval", "1s").start();
 *     cluster.compactions().listCompactions().get();
 * }
 * }</pre>
 */
public final class LocalCluster implements AutoCloseable {
    private final WorkFolder work;
    private final Path remoteFolder;
    private final Server zooKeeper;
    private final FlussServer coordinator;
    private final List<FlussServer> tabletServers = new ArrayList<>();
    private final List<FlinkSql> sessions = new CopyOnWriteArrayList<>();
    private S3Server s3;
    private FlussServer standby;
    private Map<String, String> clientSettings = Map.of();
    private Connection connection;

    /** Logs go to tests/cluster/target/clusters/NAME-*, and stay there. */
    public LocalCluster(String name, int tabletServerCount) throws IOException {
        ClassArchive.makeIfListed();
        work = new WorkFolder(name);
        remoteFolder = work.dataFolder("remote");
        zooKeeper = new ZooKeeperServer(work);
        coordinator = FlussServer.coordinator("coordinator", work);
        for (int id = 0; id < tabletServerCount; id++) {
            tabletServers.add(FlussServer.tabletServer(id, work));
        }
        set("zookeeper.address", zooKeeper.address());
        set("zookeeper.client.session-timeout", "6s");
        set("remote.data.dir", remoteFolder.toString());
        set("tablet-server.controlled-shutdown.retry-interval", "100ms");
        set("server.buffer.memory-size", "64mb");
        set("netty.server.num-network-threads", "1");
        set("netty.server.num-worker-threads", "3");
        Runtime.getRuntime().addShutdownHook(new Thread(this::destroy, "stop-" + name));
    }

    /** Sets one key of server.yaml on every Fluss server, from its next start. */
    public LocalCluster set(String key, String value) {
        flussServers().forEach(server -> server.set(key, value));
        return this;
    }

    /** Shrinks RocksDB's sizes, so that a few megabytes make several levels of many files. */
    public LocalCluster withSmallFiles() {
        return set("kv.rocksdb.writebuffer.size", "256kb")
                .set("kv.rocksdb.compaction.level.target-file-size-base", "128kb")
                .set("kv.rocksdb.compaction.level.max-size-level-base", "512kb");
    }

    /** Keeps {@code remote.data.dir} in an S3 server, which starts now. */
    public LocalCluster withS3() throws Exception {
        s3 = new S3Server(work);
        s3.start();
        s3.flussSettings().forEach(this::set);
        flussServers()
                .forEach(
                        server ->
                                server.setEnvironment(
                                        S3Server.SECRET_VARIABLE, S3Server.SECRET_KEY));
        // Fluss looks for plugins/ in its working folder.
        Path plugin = Files.createDirectories(logFolder().resolve("plugins/s3"));
        Files.createSymbolicLink(plugin.resolve("s3.jar"), Checkout.extraJar("fluss-fs-s3.jar"));
        return this;
    }

    /** What every connection has, unless it sets the same key itself. */
    void setClientSettings(Map<String, String> settings) {
        clientSettings = settings;
    }

    /** Starts every process that is not running, and waits until all of them serve. */
    public LocalCluster start() throws Exception {
        if (!zooKeeper.isAlive()) {
            zooKeeper.start();
        }
        for (FlussServer server : flussServers()) {
            if (!server.isAlive()) {
                server.launch();
            }
        }
        for (FlussServer server : flussServers()) {
            server.awaitReady();
        }
        awaitRunningServersKnown();
        return this;
    }

    public void awaitRunningServersKnown() throws Exception {
        Wait.until("the coordinator knows which TabletServers run", this::allServersAreKnown);
    }

    private boolean allServersAreKnown() {
        Connection probe = null;
        try {
            probe = connect(Map.of());
            return probe.getAdmin().getServerNodes().get().size()
                    == flussServers().stream().filter(Server::isAlive).count();
        } catch (Exception notYet) {
            return false;
        } finally {
            IOUtils.closeQuietly(probe);
        }
    }

    public Server zooKeeper() {
        return zooKeeper;
    }

    public FlussServer coordinator() {
        return coordinator;
    }

    /** A second coordinator, which Fluss allows from 1.0 on. The caller starts it. */
    public FlussServer addStandby() throws IOException {
        standby = coordinator.standby(work);
        return standby;
    }

    /** By id, from 0. */
    public List<FlussServer> tabletServers() {
        return List.copyOf(tabletServers);
    }

    /** The coordinator, then the TabletServers. */
    public List<FlussServer> flussServers() {
        List<FlussServer> servers = new ArrayList<>(List.of(coordinator));
        servers.addAll(tabletServers);
        return servers;
    }

    public String bootstrapServers() {
        return flussServers().stream().map(Server::address).collect(Collectors.joining(","));
    }

    /** Fluss's {@code remote.data.dir}. */
    public Path remoteFolder() {
        return remoteFolder;
    }

    public RemoteStorage remoteStorage() {
        return s3 == null ? RemoteStorage.inFolder(remoteFolder) : s3;
    }

    public Path logFolder() {
        return work.logFolder();
    }

    /** A new connection with further client settings. The caller closes it. */
    public Connection connect(Map<String, String> settings) {
        Configuration configuration = Configuration.fromMap(clientSettings);
        // The default is one folder for the whole machine, which another user may own.
        configuration.setString(
                "client.scanner.io.tmpdir", logFolder().resolve("scans").toString());
        settings.forEach(configuration::setString);
        configuration.setString("bootstrap.servers", bootstrapServers());
        return ConnectionFactory.createConnection(configuration);
    }

    /** The shared connection, which closes with the cluster. */
    public synchronized Connection connection() {
        if (connection == null) {
            connection =
                    connect(
                            Map.of(
                                    "client.writer.batch-timeout",
                                    "5ms",
                                    // With more, a retry on a new leader can fail as out of order.
                                    "client.writer.max-inflight-requests-per-bucket",
                                    "1",
                                    "client.lookup.batch-timeout",
                                    "2ms"));
        }
        return connection;
    }

    public Admin admin() {
        return connection().getAdmin();
    }

    /** All but Fluss's own, with their tables. */
    public void dropDatabases() throws Exception {
        for (String database : admin().listDatabases().get()) {
            if (!database.equals("fluss")) {
                admin().dropDatabase(database, false, true).get();
            }
        }
    }

    public CompactionAdmin compactions() {
        return CompactionAdmin.of(connection());
    }

    /** Starts Flink in a process of its own, with no catalog yet. It stops with the cluster. */
    public FlinkSql startFlink(Flink version) throws IOException {
        return startFlink(version, Dist.CURRENT);
    }

    /** In batch mode. With {@code --streaming}, a query gives only its first row. */
    public FlinkSql startFlink(Flink version, Dist dist, String... flags) throws IOException {
        String name = version.runtime() + "-" + sessions.size();
        FlinkSql session =
                new FlinkSql(version, dist, work.dataFolder(name), work.logFile(name), flags);
        sessions.add(session);
        return session;
    }

    /** As {@link #startFlink}, with this cluster as the current catalog. */
    public FlinkSql startFlinkWithCatalog(Flink version) throws Exception {
        return startFlinkWithCatalog(version, Dist.CURRENT);
    }

    public FlinkSql startFlinkWithCatalog(Flink version, Dist dist, String... flags)
            throws Exception {
        FlinkSql session = startFlink(version, dist, flags);
        session.execute(createCatalogSql());
        session.execute("USE CATALOG fluss");
        return session;
    }

    /** Flink's own SQL client, which first runs {@code initialSql}. The caller starts it. */
    public ProcessBuilder sqlClient(String initialSql) throws IOException {
        return Flink.sqlClient(work.dataFolder("sql-client"), initialSql);
    }

    /** The statement that users run to get a catalog named {@code fluss} for this cluster. */
    public String createCatalogSql() {
        return "CREATE CATALOG fluss WITH ('type' = 'fluss-dredge', 'bootstrap.servers' = '"
                + bootstrapServers()
                + "')";
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(connection);
        destroy();
    }

    private void destroy() {
        // Not this object's lock: Ctrl-C must not wait for a connection attempt.
        synchronized (work) {
            sessions.forEach(FlinkSql::close);
            flussServers().forEach(Server::kill);
            if (standby != null) {
                standby.kill();
            }
            zooKeeper.kill();
            if (s3 != null) {
                s3.kill();
            }
            try {
                work.deleteData();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
