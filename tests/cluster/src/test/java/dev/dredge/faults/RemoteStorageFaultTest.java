package dev.dredge.faults;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.faults.FaultCluster.ONE_THREAD;
import static dev.dredge.faults.FaultCluster.SERVERS;
import static dev.dredge.faults.agent.Point.COMMIT_BEGINS;
import static dev.dredge.faults.agent.Point.UPLOAD_BEGINS;
import static dev.dredge.faults.agent.Point.UPLOAD_ENDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Snapshots that fail or are cancelled, and remote storage that goes away and comes back. */
class RemoteStorageFaultTest extends FaultTest {
    private static final int ROWS = 600;

    @Override
    String snapshotInterval() {
        return "1s";
    }

    @Test
    void aFailedUploadLeavesTheEarlierSnapshotAndThePeriodicOnes() throws Exception {
        try (Outage outage = new Outage(remoteDatabaseFolder())) {
            load(SERVERS, ROWS);
            List<Snapshot> earlier = table.awaitSnapshots();
            keepWriting(ROWS);

            outage.failWrites();
            Outcomes outcomes = outcomes(reclaim("max-wait=1s"));
            outage.end();

            assertThat(outcomes.all()).containsOnly("SNAPSHOT_FAILED");
            assertThat(outcomes.messageOf(0)).contains("could not be uploaded");
            stopTraffic();
            assertRestorable(earlier);
            assertPeriodicSnapshotsGoOn();
            assertRecovered();
        }
    }

    @Test
    void aBucketWaitsForStorageToComeBack() throws Exception {
        try (Outage outage = new Outage(remoteDatabaseFolder())) {
            loadAndKeepWriting(4);
            outage.failWrites();
            String id = reclaim();
            assertThat(operations.awaitWaiting(id, "could not be uploaded").getPhase())
                    .contains("WAITING");

            outage.end();

            assertThat(outcomes(id).all()).containsOnly("SUCCEEDED");
            stopTraffic();
            assertThat(table.wrongRows()).isEmpty();
        }
    }

    /** Fluss ends a bucket's periodic snapshots for good if one of them cannot make its folder. */
    @Test
    void aSnapshotThatCannotBeginDoesNotLureFlussIntoTheOutage() throws Exception {
        try (Outage outage = new Outage(remoteDatabaseFolder())) {
            load(SERVERS, ROWS);
            table.awaitSnapshots();

            outage.failEverything();
            Outcomes outcomes = outcomes(reclaim("max-wait=1s"));
            awaitTwoSnapshotIntervals();
            outage.end();

            assertThat(outcomes.all()).containsOnly("SNAPSHOT_FAILED");
            assertThat(outcomes.messageOf(0)).contains("could not be taken");
            assertPeriodicSnapshotsGoOn();
            assertRecovered();
        }
    }

    @Test
    void aBucketWhoseSnapshotsFlussHasGivenUpFailsAndSaysSo() throws Exception {
        try (Outage outage = new Outage(remoteDatabaseFolder())) {
            table = new SampleTable(cluster, path, 1);
            long before = countLogged("Fail to init snapshot");
            outage.failEverything();
            table.loadAndDeleteHalf(ROWS);
            Wait.until("Fluss gives up", () -> countLogged("Fail to init snapshot") > before);
            outage.end();

            Outcomes outcomes = outcomes(reclaim("max-wait=1s"));

            assertThat(outcomes.all()).containsExactly("WAIT_EXCEEDED");
            assertThat(outcomes.messageOf(0)).contains("Fail to init snapshot", "leader restarts");
        }
    }

    @Test
    void aCancelledSnapshotRemovesItsOwnFilesAndNoOthers() throws Exception {
        load(SERVERS, ROWS);
        List<Snapshot> earlier = table.awaitSnapshots();
        List<Path> remoteFiles = filesIn(remoteDatabaseFolder());
        List<Point> points = List.of(UPLOAD_BEGINS, UPLOAD_ENDED, UPLOAD_ENDED);
        for (int server = 0; server < SERVERS; server++) {
            faults(server).hold(points.get(server), 1);
        }
        // It rewrites nothing, so its snapshots share every SST file with the earlier ones.
        String id = admin.compact(CompactionRequest.table(path, MIGRATE)).get();
        for (int server = 0; server < SERVERS; server++) {
            faults(server).awaitHeld(points.get(server));
        }

        admin.cancelCompaction(id).get();
        Wait.until(
                "every server cleans up",
                () -> traceEverywhere(Point.CLEANUP_BEGINS).size() == SERVERS);
        assertThat(admin.getCompaction(id).get().hasEnded()).as("while uploads run").isFalse();
        releaseAll();

        assertThat(outcomes(id).all()).containsOnly("CANCELLED");
        assertThat(traceEverywhere(COMMIT_BEGINS)).isEmpty();
        assertThat(filesIn(remoteDatabaseFolder())).isEqualTo(remoteFiles);
        for (Faults.Event upload : traceEverywhere(UPLOAD_BEGINS)) {
            assertThat(upload.folder.toFile().list()).containsExactly("db");
        }
        assertRestorable(earlier);
        assertPeriodicSnapshotsGoOn();
        assertRecovered();
    }

    @Test
    void resultsWaitUntilTheirFolderIsBack() throws Exception {
        loadAndKeepWriting(3);
        try (Outage outage = new Outage(cluster.remoteFolder().resolve("dredge"))) {
            faults(ONE_THREAD).hold(Point.CLEANUP_ENDED, 1);
            String id = reclaim();
            faults(ONE_THREAD).awaitHeld(Point.CLEANUP_ENDED);
            int logged = cluster.coordinator().log().length();

            outage.failEverything();
            releaseAll();
            awaitLogged(
                    cluster.coordinator(),
                    logged,
                    "NativeServer - Dredge cannot use remote storage");
            assertThat(admin.getCompaction(id).get().hasEnded()).isFalse();
            outage.end();

            assertThat(outcomes(id).all()).hasSize(9).containsOnly("SUCCEEDED");
            assertRecovered();
        }
    }

    /** RocksDB opens each snapshot again, and finds all its files. */
    private void assertRestorable(List<Snapshot> snapshots) throws Exception {
        assertThat(snapshots).hasSize(SERVERS);
        for (Snapshot snapshot : snapshots) {
            Snapshot again = new Snapshot(cluster.admin(), snapshot.bucket, snapshot.id);
            assertThat(again.entries()).isPositive().isEqualTo(snapshot.entries());
        }
    }

    private void assertPeriodicSnapshotsGoOn() throws Exception {
        table.upsert(IntStream.range(ROWS, 2 * ROWS), 0);
        assertThat(table.awaitSnapshots()).hasSize(SERVERS);
    }

    /** By the servers' own timers, on a table that the outage spares. */
    private void awaitTwoSnapshotIntervals() throws Exception {
        TablePath clockPath = TablePath.of("fluss", "clock");
        SampleTable clock = new SampleTable(cluster, clockPath, SERVERS);
        for (int version = 0; version < 2; version++) {
            clock.upsert(IntStream.range(0, ROWS), version);
            clock.awaitSnapshots();
        }
        cluster.admin().dropTable(clockPath, false).get();
    }

    private static List<Path> filesIn(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder)) {
            return paths.filter(Files::isRegularFile).sorted().collect(Collectors.toList());
        }
    }
}
