package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.fluss.client.admin.KvSnapshotLease;
import org.apache.fluss.fs.FsPathAndFileName;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * After any end, remote storage holds what Fluss's retained snapshots name, and no more. No table
 * here is written again.
 */
class RemoteFilesTest {
    private static final int RETAINED = 3;
    private static final int ROWS = 20_000;

    private static LocalCluster cluster;
    private static FlussServer server;
    private static Faults faults;
    private static CompactionAdmin admin;
    private static Operations operations;

    private SampleTable table;
    private Snapshot before;
    private Path folder;

    @BeforeAll
    static void startCluster() throws Exception {
        cluster =
                new LocalCluster("remote-files", 1)
                        .withSmallFiles()
                        .set("kv.snapshot.interval", "500ms")
                        .set("kv.snapshot.num-retained", Integer.toString(RETAINED))
                        // A killed server cuts its log back to the last of these.
                        .set("log.replica.high-watermark.checkpoint-interval", "100ms")
                        .set("dredge.control-interval", "100ms");
        server = cluster.tabletServers().get(0);
        faults = new Faults(server);
        cluster.start();
        admin = cluster.compactions();
        operations = new Operations(cluster);
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @BeforeEach
    void load() throws Exception {
        String name = "rows" + cluster.admin().listTables("fluss").get().size();
        table = new SampleTable(cluster, TablePath.of("fluss", name), 1);
        operations.loadDeep(table, ROWS);
        before = table.awaitSnapshots().get(0);
        folder =
                cluster.remoteFolder()
                        .resolve("kv/fluss/" + name + "-" + before.bucket.getTableId() + "/0");
        awaitOnlyWhatSnapshotsName();
        before = table.latestSnapshots().get(0);
        faults.reset();
    }

    @AfterEach
    void checkRows() throws Exception {
        faults.release();
        operations.cancelActive();
        assertThat(table.wrongRows()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"REMOTE_FILE_BEGINS", "CHECKPOINT_REMOVAL_BEGINS", "UPLOAD_ENDED"})
    void aCancelDuringTheUploadLeavesNoFile(Point point) throws Exception {
        faults.hold(Point.SNAPSHOT_BEGINS, 1);
        String id = reclaim();
        faults.awaitHeld(Point.SNAPSHOT_BEGINS);
        // Fluss now takes no snapshot of its own, so the next to reach the point is Dredge's.
        Set<Path> files = stored();
        faults.hold(point, 1);
        faults.hold(Point.SNAPSHOT_BEGINS, 0);
        faults.awaitHeld(point, 1);

        admin.cancelCompaction(id).get();
        Wait.until(
                "the upload is cancelled",
                () -> !faults.trace(Point.UPLOAD_CANCEL_ENDED).isEmpty());
        faults.release();

        assertThat(operations.awaitEnd(id).getStatus()).isEqualTo(CompactionStatus.CANCELLED);
        assertThat(stored()).isSubsetOf(files);
        awaitOnlyWhatSnapshotsName();
    }

    @ParameterizedTest
    @EnumSource(names = {"UPLOAD_ENDED", "COMMIT_BEGINS"})
    void aKillBeforeTheCommitLeavesNoFileOfDredges(Point point) throws Exception {
        faults.hold(point, 1);
        String id = reclaim();
        faults.awaitHeld(point);
        assertThat(stored()).hasSizeGreaterThan(named().size());
        // As Fluss leaves one when it is killed in an upload of its own.
        Path foreign = Files.writeString(folder.resolve("shared/not-dredges"), "rows");

        killAndStart();

        assertThat(operations.awaitEnd(id).getFailed()).isOne();
        awaitOnlyWhatSnapshotsName(foreign);
    }

    @Test
    void replacedFilesGoThoughTheLeaderAndTheCoordinatorRestartAtOnce() throws Exception {
        faults.hold(Point.COMMIT_ENDED, 1);
        String id = reclaim();
        faults.awaitHeld(Point.COMMIT_ENDED);

        cluster.coordinator().stop();
        killAndStart();

        operations.awaitSuccess(id);
        awaitOnlyWhatSnapshotsName();
        assertOnlyTheLatestFilesAreLeft();
    }

    @Test
    void replacedFilesStayForALeaseAndGoWhenItEnds() throws Exception {
        KvSnapshotLease lease =
                cluster.admin().createKvSnapshotLease("reader", Duration.ofHours(1).toMillis());
        lease.acquireSnapshots(Map.of(before.bucket, before.id)).get();

        long ours = operations.awaitSuccess(reclaim()).get(0).getSnapshotId().orElseThrow();
        Wait.until("only the lease keeps it", () -> Collections.max(retained()) > ours + RETAINED);
        assertThat(new Snapshot(cluster.admin(), before.bucket, before.id).entries())
                .isEqualTo(before.entries());

        lease.dropLease().get();
        awaitOnlyWhatSnapshotsName();
        assertOnlyTheLatestFilesAreLeft();
    }

    /** Fluss stops a bucket's snapshots for good if one of its own cannot begin. */
    @Test
    void anOutageDuringTheCleanUpDoesNotStopPeriodicSnapshots() throws Exception {
        faults.hold(Point.COMMIT_ENDED, 1);
        String id = reclaim();
        faults.awaitHeld(Point.COMMIT_ENDED);
        int logged = server.log().length();

        try (Outage outage = new Outage(folder.getParent())) {
            outage.failEverything();
            faults.release();
            Wait.until(
                    "a further snapshot has failed",
                    () -> server.log().substring(logged).contains("initSnapshotLocation"));
        }

        operations.awaitSuccess(id);
        awaitOnlyWhatSnapshotsName();
        assertOnlyTheLatestFilesAreLeft();
    }

    private String reclaim() throws Exception {
        return admin.compact(CompactionRequest.table(table.path(), RECLAIM)).get();
    }

    private void killAndStart() throws Exception {
        server.kill();
        faults.release();
        cluster.start();
        table.awaitLeaders();
    }

    private void assertOnlyTheLatestFilesAreLeft() throws Exception {
        Snapshot latest = table.latestSnapshots().get(0);
        assertThat(latest.tombstones()).isZero();
        assertThat(folder.resolve("shared").toFile().list()).hasSameSizeAs(latest.files);
    }

    /** Dredge's own notes on the uploads go too, and with them its wish for further snapshots. */
    private void awaitOnlyWhatSnapshotsName(Path... others) throws Exception {
        Path notes = cluster.remoteFolder().resolve("dredge/uploads");
        Wait.until(
                "nothing is left over in " + folder,
                () -> {
                    try {
                        Set<Path> expected = named();
                        expected.addAll(List.of(others));
                        String[] pending = notes.toFile().list();
                        return stored().equals(expected)
                                && (pending == null || pending.length == 0);
                    } catch (ExecutionException | UncheckedIOException droppedMeanwhile) {
                        return false;
                    }
                });
    }

    private Set<Path> stored() throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(Files::isRegularFile).collect(Collectors.toSet());
        }
    }

    private Set<Path> named() throws Exception {
        Set<Path> files = new TreeSet<>();
        for (long id : retained()) {
            files.add(folder.resolve("snap-" + id + "/_METADATA"));
            for (FsPathAndFileName file :
                    cluster.admin()
                            .getKvSnapshotMetadata(before.bucket, id)
                            .get()
                            .getSnapshotFiles()) {
                files.add(Path.of(file.getPath().getPath()));
            }
        }
        return files;
    }

    private List<Long> retained() throws Exception {
        String node =
                "/fluss/tabletservers/tables/"
                        + before.bucket.getTableId()
                        + "/buckets/0/snapshots";
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        try {
            return zooKeeper.getChildren(node, false).stream()
                    .map(Long::valueOf)
                    .collect(Collectors.toList());
        } finally {
            zooKeeper.close();
        }
    }
}
