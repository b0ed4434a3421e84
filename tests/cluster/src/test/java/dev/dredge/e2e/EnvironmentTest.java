package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.faults.Processes;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.fs.FsPathAndFileName;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/** Servers with a decimal comma, an odd time zone, and settings in forms that Fluss accepts. */
class EnvironmentTest {
    private static final String LOCALE = "de_DE";
    private static final int WITHOUT_SNAPSHOTS = 1;

    private static LocalCluster cluster;
    private static Operations operations;

    @BeforeAll
    static void startCluster() throws Exception {
        cluster = new LocalCluster("environment", 2).withSmallFiles();
        cluster.set("zookeeper.address", cluster.zooKeeper().address() + ",")
                .set("zookeeper.path.root", "/odd/root/")
                .set("remote.data.dir", "file://" + cluster.remoteFolder() + "//data/")
                .set("kv.snapshot.interval", "365 days")
                .set("tablet-server.controlled-shutdown.max-retries", "1")
                .set("dredge.auto.min-gain", "64 mebibytes")
                .set("dredge.control-interval", "100000 micros");
        cluster.tabletServers().get(WITHOUT_SNAPSHOTS).set("kv.snapshot.interval", "0s");
        Path locales = compileLocale(Files.createDirectory(cluster.logFolder().resolve("locales")));
        for (FlussServer server : cluster.flussServers()) {
            server.setEnvironment("LOCPATH", locales.toString());
            server.setEnvironment("LC_ALL", "");
            server.setEnvironment("LANG", "C");
            server.setEnvironment("LC_NUMERIC", LOCALE);
            server.setEnvironment("TZ", "Asia/Kathmandu");
            server.addJvmFlag("-Duser.language=de");
            server.addJvmFlag("-Dfile.encoding=ISO-8859-1");
        }
        cluster.start();
        operations = new Operations(cluster);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    /** From sources of its own, since a machine need not have any. */
    private static Path compileLocale(Path folder) throws Exception {
        List<String> ascii =
                new ArrayList<>(
                        List.of("<code_set_name> ANSI_X3.4-1968", "<escape_char> /", "CHARMAP"));
        IntStream.range(0, 128)
                .forEach(code -> ascii.add(String.format("<U%04X> /x%02x", code, code)));
        ascii.add("END CHARMAP");
        Files.write(folder.resolve("charmap"), ascii);
        Files.write(
                folder.resolve("source"),
                List.of(
                        "LC_NUMERIC",
                        "decimal_point \",\"",
                        "thousands_sep \".\"",
                        "grouping 3;3",
                        "END LC_NUMERIC"));
        // It exits 1 for the categories that are missing.
        String compile =
                "cd \"$0\" && localedef -c -f ./charmap -i ./source \"./$1\"; test -f \"$1/LC_NUMERIC\"";
        Processes.run("sh", "-c", compile, folder.toString(), LOCALE);
        return folder;
    }

    @Test
    void everyModeWorksAndWhereSnapshotsAreOffNoneIsTaken() throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("shop", "orders"), 2);
        table.loadAndDeleteHalf(4000);
        assertThat(
                        cluster.compactions()
                                .inspect(CompactionRequest.table(table.path(), RECLAIM))
                                .get()
                                .get(0)
                                .getUnseen())
                .isEmpty();

        for (CompactionMode mode : List.of(CompactionMode.OPTIMIZE, MIGRATE, RECLAIM)) {
            for (BucketInfo bucket : operations.run(CompactionRequest.table(table.path(), mode))) {
                boolean isOff = bucket.getServerId().orElseThrow() == WITHOUT_SNAPSHOTS;
                assertThat(bucket.getNoSnapshotReason().orElse("").contains("kv.snapshot.interval"))
                        .isEqualTo(isOff);
                assertThat(bucket.getCoveredLogOffset().isPresent())
                        .isEqualTo(mode == RECLAIM && !isOff);
            }
        }

        assertThat(table.wrongRows()).isEmpty();
        List<Snapshot> snapshots = table.latestSnapshots();
        assertThat(snapshots).singleElement().matches(snapshot -> snapshot.tombstones() == 0);
        assertTheCommandCompacts(snapshots.get(0));
    }

    private static void assertTheCommandCompacts(Snapshot snapshot) throws Exception {
        Path copy = Files.createDirectory(cluster.logFolder().resolve("copy"));
        for (FsPathAndFileName file :
                cluster.admin()
                        .getKvSnapshotMetadata(snapshot.bucket, snapshot.id)
                        .get()
                        .getSnapshotFiles()) {
            Path copied =
                    Files.copy(Path.of(file.getPath().getPath()), copy.resolve(file.getFileName()));
            if (file.getFileName().startsWith("OPTIONS")) {
                assertThat(Files.readString(copied)).contains("multiplier=10,000000");
            }
        }
        String dredge = Checkout.ROOT.resolve("dist/dredge").toString();
        Processes.run(
                dredge,
                "compact",
                copy.toString(),
                "--mode",
                "migrate",
                "--set",
                "compression_per_level=kNoCompression");

        try (Options options = new Options();
                RocksDB db = RocksDB.openReadOnly(options, copy.toString())) {
            assertThat(db.getPropertiesOfAllTables().values())
                    .isNotEmpty()
                    .allMatch(table -> table.getCompressionName().equals("NoCompression"));
            assertThat(db.getLongProperty("rocksdb.estimate-num-keys"))
                    .isEqualTo(snapshot.entries());
        }
    }

    /** A restored bucket with no snapshot holds no ids, and Fluss restores that state wrongly. */
    @Test
    void autoIncrementIdsStayUniqueAcrossRestarts() throws Exception {
        IdTable table = new IdTable(cluster, TablePath.of("fluss", "ids"), 4);
        CompactionRequest reclaim = table.reclaim();

        assertThat(operations.run(reclaim)).allMatch(bucket -> bucket.getSnapshotId().isEmpty());
        table.insert(40);
        restart();
        assertThat(operations.run(reclaim)).allMatch(bucket -> bucket.getSnapshotId().isEmpty());
        restart();
        table.insert(40);
        assertThat(operations.run(reclaim)).anyMatch(bucket -> bucket.getSnapshotId().isPresent());

        table.assertIdsAreSound();
    }

    private static void restart() throws Exception {
        cluster.tabletServers().get(0).restart();
        cluster.awaitRunningServersKnown();
    }
}
