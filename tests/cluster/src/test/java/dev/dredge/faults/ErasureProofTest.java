package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.Verdict.ERASED;
import static dev.dredge.Verdict.NOT_PROVED;
import static dev.dredge.Verdict.STATE_ERASED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.OperationReport;
import dev.dredge.TableInspection;
import dev.dredge.e2e.Cli;
import dev.dredge.e2e.Operations;
import dev.dredge.e2e.Records;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.Folders;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.apache.fluss.client.admin.KvSnapshotLease;
import org.apache.fluss.client.metadata.KvSnapshots;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** "We erased customers' rows. Prove it." */
class ErasureProofTest extends ErasingTest {
    @Test
    void afterARollingRestartOnlyAnErasureClearsTheFormerLeaders() throws Exception {
        load(3, 3);
        customers.deleteMarked();
        for (int server = 0; server < 3; server++) {
            restart(server);
        }
        String reclaim = start("release-snapshots=true");
        operations.awaitSuccess(reclaim);

        assertThat(customers.filesWithMarkers())
                .anyMatch(name -> name.matches(".*/kv-\\d/db/\\d+\\.sst"))
                .anyMatch(name -> name.contains("/db/MANIFEST"))
                .anyMatch(name -> name.matches(".*/remote/kv/.*/snap-.*"));
        long unused =
                assertVerdict(reclaim, NOT_PROVED, "erase=true", "unused folder ")
                        .getUnusedFolderBytes()
                        .orElseThrow();
        TableInspection table =
                admin.inspect(CompactionRequest.table(customers.path, RECLAIM)).get().get(0);
        assertThat(table.getUnusedFolderBytes()).contains(unused);
        assertThat(unused).isGreaterThan(table.getBytes() / 2);

        String out =
                Cli.start(cluster, "compact", "--table", customers.path.toString(), "--erase")
                        .exitsWith(0)
                        .out();
        assertThat(out).contains("Verdict: STATE_ERASED.");
        String id = admin.listCompactions().get().get(0).getOperationId();
        OperationReport report =
                assertVerdict(
                        id,
                        STATE_ERASED,
                        "on server 0",
                        "on server 2",
                        "Lake",
                        "Object versions",
                        "backups",
                        "disk blocks");
        assertThat(report.getBucketReports())
                .hasSize(3)
                .allMatch(bucket -> bucket.getVerdict() == STATE_ERASED);
        assertThat(customers.filesWithMarkers())
                .as("the changelog is untouched")
                .filteredOn(name -> name.contains("/log-"))
                .hasSize(9);
        assertThat(server(0).log() + server(1).log() + server(2).log())
                .contains("Operation " + id + " by 'ANONYMOUS' removes the folder");
        Cli.start(cluster, "report", id, "--require", "state-erased").exitsWith(0);
        Cli.start(cluster, "report", id, "--require", "ERASED").exitsWith(1);
        Cli.start(cluster, "report", reclaim, "--require", "STATE_ERASED").exitsWith(1);
        Cli.start(cluster, "report", id, "--require", "gone").exitsWith(2);

        // The new leaders read the MANIFEST that was cleared of keys.
        restart(leader());
        customers.assertOthersIntact();
        customers.assertOnlyInChangelog();
        assertThat(report(id).toString()).doesNotContain("from the changelog");

        assertThat(Cli.start(cluster, "compact", "--continue", id).exitsWith(0).out())
                .contains("ask for it again: dredge cluster report " + id);
    }

    @Test
    void withOneReplicaAQuietChangelogIsRolledAndExpires() throws Exception {
        load(3, 1, "table.log.ttl", "15s", "table.log.tiered.local-segments", "1");
        customers.deleteMarked();
        Instant deleted = Instant.now();
        String id = erase();

        assertThat(report(id).getChangelogUntil().orElseThrow())
                .isBetween(deleted.plusSeconds(10), deleted.plusSeconds(16));
        awaitVerdict(id, ERASED);
        assertThat(Instant.now()).as("the retention is kept").isAfter(deleted.plusSeconds(10));
        Cli.start(cluster, "report", id, "--require", "ERASED").exitsWith(0);

        restart(leader());
        customers.add(100);
        customers.assertOthersIntact();
        assertVerdict(id, ERASED);
    }

    @Test
    void aVerdictIsTakenBackWhenACopyReturnsAndImprovesWhenItGoes() throws Exception {
        load(1, 3, "table.log.ttl", "1s");
        Path backup = server(leader()).dataFolder();
        Map<String, byte[]> files = Folders.readAll(backup);
        files.keySet()
                .removeIf(
                        name ->
                                !name.contains(customers.path.getDatabaseName())
                                        || !name.contains("/kv-0/db/"));
        int former = leader();
        Replicas.moveLeadersFrom(cluster, former);
        customers.deleteMarked();
        String id = erase();

        // Fluss 0.9.1 keeps each replica's last two segments, and its report says what helps.
        customers.add(10);
        if (report(id).toString().contains("continue=")) {
            repeat(id);
        }
        awaitVerdict(id, ERASED);

        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Files.createDirectories(backup.resolve(file.getKey()).getParent());
            Files.write(backup.resolve(file.getKey()), file.getValue());
        }
        assertVerdict(id, NOT_PROVED, "Server " + former + " has the unused folder");
        repeat(id);
        assertVerdict(id, ERASED);
        customers.assertOthersIntact();
    }

    @Test
    void aServerThatWasKilledInAnUploadAndIsDownIsClearedWhenItIsBack() throws Exception {
        load(1, 3);
        int killed = leader();
        faults(killed).holdAll(Point.CHECKPOINT_REMOVAL_BEGINS);
        customers.deleteMarked();
        faults(killed).awaitHeld(Point.CHECKPOINT_REMOVAL_BEGINS, 1);
        server(killed).kill();
        faults(killed).release();
        cluster.awaitRunningServersKnown();
        Wait.until("another server leads", () -> leader() != killed);
        assertThat(customers.filesWithMarkers()).anyMatch(name -> name.contains("/kv-0/snap-"));
        String cancelled = start("erase=true," + Operations.CRAWL);
        admin.cancelCompaction(cancelled).get();
        operations.awaitEnd(cancelled);
        assertVerdict(cancelled, NOT_PROVED);

        String id = erase();
        assertVerdict(id, NOT_PROVED, "Server " + killed + " is down");
        assertThat(customers.filesWithMarkers()).noneMatch(name -> name.contains("/remote/kv/"));

        server(killed).start();
        awaitInSync();
        assertVerdict(id, NOT_PROVED, "Server " + killed + " has the unused folder");
        assertVerdict(repeat(id), STATE_ERASED);
        assertVerdict(id, STATE_ERASED);
        customers.assertOthersIntact();
    }

    @Test
    void aBucketThatIsRebuiltFromTheChangelogStaysUnprovedUntilItIsErasedAgain() throws Exception {
        load(1, 1);
        customers.deleteMarked();
        String id = erase();
        int leader = leader();
        server(leader).kill();
        Path remote = cluster.remoteFolder().resolve("kv/" + customers.path.getDatabaseName());
        for (String name : Folders.readAll(remote).keySet()) {
            if (name.contains("/shared/")) {
                Files.delete(remote.resolve(name));
            }
        }
        server(leader).start();
        awaitInSync();

        // Enough for its file numbers and its snapshots to overtake the erasure's.
        for (int round = 0; round < 4; round++) {
            assertVerdict(id, NOT_PROVED, "from the changelog");
            customers.add(1500);
            customers.awaitSnapshots();
        }
        assertVerdict(id, NOT_PROVED, "descends from the erased ones");
        assertVerdict(repeat(id), STATE_ERASED);
    }

    @Test
    void aContinuationAlsoErasesWhatWasCreatedSince() throws Exception {
        String database = "aContinuationAlsoErasesWhatWasCreatedSince";
        new SampleTable(cluster, TablePath.of(database, "first"), 1);
        CompactionRequest all = CompactionRequest.database(database, RECLAIM);
        String id = admin.compact(all.withOptions("erase=true")).get();
        operations.awaitSuccess(id);
        load(1, 1);
        customers.deleteMarked();

        String again = admin.compact(CompactionRequest.continuing(id)).get();
        operations.awaitSuccess(again);
        assertVerdict(again, STATE_ERASED);
    }

    @Test
    void aServerThatIsNoReplicaAnyMoreIsClearedToo() throws Exception {
        load(1, 2);
        int former = leader();
        restart(former);
        Replicas.moveReplicasFrom(cluster, former);
        customers.deleteMarked();
        assertThat(customers.filesWithMarkers())
                .filteredOn(name -> name.contains("tablet-server-" + former))
                .isNotEmpty()
                .allMatch(name -> name.contains("/kv-0/"));

        assertVerdict(erase(), STATE_ERASED);
        customers.assertOthersIntact();
    }

    @Test
    void aLeasedSnapshotIsNamedAndGoesByItselfAfterTheLease() throws Exception {
        load(1, 1);
        KvSnapshots latest = cluster.admin().getLatestKvSnapshots(customers.path).get();
        long snapshot = latest.getSnapshotId(0).orElseThrow();
        KvSnapshotLease lease =
                cluster.admin().createKvSnapshotLease("reader", Duration.ofHours(1).toMillis());
        lease.acquireSnapshots(Map.of(new TableBucket(latest.getTableId(), 0), snapshot)).get();
        customers.deleteMarked();

        String id = erase();
        assertVerdict(id, NOT_PROVED, "earlier snapshot " + snapshot, "lease");
        assertThat(customers.filesWithMarkers()).anyMatch(name -> name.contains("/shared/"));

        lease.dropLease().get();
        awaitVerdict(id, STATE_ERASED);
    }

    @Test
    void anErasureWaitsForAScanThatStillSeesTheRows() throws Exception {
        load(1, 1);
        faults(leader()).pinRows();
        operations.awaitSuccess(start(null));
        customers.deleteMarked();

        String failed = start("erase=true,max-wait=1s");
        assertThat(operations.awaitEnd(failed).getStatus()).isEqualTo(CompactionStatus.FAILED);
        assertVerdict(failed, NOT_PROVED, "a scan that began before the erasure");

        faults(leader()).release();
        assertVerdict(repeat(failed), STATE_ERASED);
    }

    @Test
    void aStoppedBucketSavesNoKeyAndThoseOfAnOlderDredgeAreCleared() throws Exception {
        load(1, 1);
        operations.awaitSuccess(start(null));
        customers.add(200);
        customers.deleteMarked();
        String stopped = start(Operations.CRAWL);
        operations.awaitHeldByRate(stopped);
        admin.pauseCompaction(stopped).get();
        operations.awaitStatus(stopped, CompactionStatus.PAUSED);
        operations.cancelActive();
        assertThat(customers.filesWithMarkers())
                .noneMatch(name -> name.contains("/remote/dredge/") || name.contains("zookeeper"));

        String key = new BigInteger(customers.markedKey().getBytes(UTF_8)).toString(16);
        for (Path file :
                Files.newDirectoryStream(
                        cluster.remoteFolder().resolve("dredge/" + stopped), "results-*")) {
            String body = Records.bodyOf(Files.readAllBytes(file)).toString();
            String sweep =
                    body.replaceAll(".*\"bookmark\":\\{\"sweep\":(\\{[^}]*}).*", "$1")
                            .replace("\"end\":\"\"", "\"end\":\"" + key + "\"");
            Files.write(
                    file, Records.withBody(body.replace("\"sweep\":null", "\"sweep\":" + sweep)));
        }
        assertThat(customers.filesWithMarkers()).anyMatch(name -> name.contains("/remote/dredge/"));

        assertVerdict(erase(), STATE_ERASED);
        operations.awaitSuccess(start("continue=" + stopped));
    }
}
