package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.OperationReport;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a report says about the files that an operation replaced. */
class ReportTest {
    private static final int ROWS = 5000;

    private LocalCluster cluster;
    private CompactionAdmin admin;
    private Operations operations;

    @BeforeEach
    void join() throws Exception {
        cluster = QuietCluster.shared().cluster;
        admin = cluster.compactions();
        operations = new Operations(cluster);
    }

    @Test
    void theReportNamesTheSnapshotThatStillHoldsTheOldFiles() throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("erasure", "held"), 1);
        Snapshot old = operations.snapshotsOf(operations.loadDeep(table, ROWS)).get(0);
        String id = admin.compact(CompactionRequest.table(table.path(), RECLAIM)).get();
        Snapshot compacted = operations.snapshotsOf(operations.awaitSuccess(id)).get(0);

        OperationReport report = admin.reportCompaction(id).get();
        assertThat(report.getTombstonesBefore()).isEqualTo(ROWS / 50);
        assertThat(report.getTombstonesAfter()).isZero();
        assertThat(report.getBytesAfter()).isEqualTo(compacted.bytes());
        assertThat(report.getBuckets().get(0).getCoveredLogOffset())
                .contains((long) ROWS + ROWS / 50);
        assertThat(report.getOldRemoteFiles()).isEqualTo(old.files.size());
        assertThat(report.getOldRemoteBytes()).isEqualTo(old.bytes());
        assertThat(report.getOperation().getOperationId()).isEqualTo(id);
        assertThat(report.getUncheckedBuckets()).isZero();
        assertThat(report.getWarnings()).singleElement().asString().startsWith("Old files go");
        assertThat(report.getNotCovered()).anyMatch(gap -> gap.contains("changelog"));
        assertThat(report.toString())
                .contains(
                        "held by snapshot " + old.id,
                        "'ANONYMOUS'",
                        "changelog",
                        "MANIFEST",
                        "Lake",
                        "Object versions");

        JsonNode json = Cli.start(cluster, "report", id, "--json").exitsWith(0).json();
        assertThat(json.at("/buckets/0/held_by/0/snapshot_id").asLong()).isEqualTo(old.id);
        JsonNode fromJava = new ObjectMapper().readTree(report.toJson());
        assertThat(json.fieldNames())
                .toIterable()
                .containsExactlyInAnyOrder(
                        "operation",
                        "buckets",
                        "totals",
                        "verdict",
                        "conclusion",
                        "changelog_until",
                        "warnings",
                        "not_covered");
        List.of("buckets", "totals", "not_covered")
                .forEach(part -> assertThat(json.get(part)).isEqualTo(fromJava.get(part)));

        // It looks at the storage, and does not just believe Fluss's metadata.
        Path stray = Files.writeString(sharedFolder(table).resolve("left-by-a-crash"), "rows");
        assertThat(admin.reportCompaction(id).get().getUnreferencedRemoteFiles()).isOne();
        Files.delete(stray);
    }

    @Test
    void releasingSnapshotsFreesRemoteStorageWithoutWaitingForFluss() throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("erasure", "released"), 1);
        operations.loadDeep(table, ROWS);
        String id =
                Cli.start(
                                cluster,
                                "compact",
                                "--table",
                                "erasure.released",
                                "--release-snapshots",
                                "--json")
                        .exitsWith(0)
                        .json()
                        .get("operation_id")
                        .asText();

        int live = table.latestSnapshots().get(0).files.size();
        Wait.until(
                "Fluss has deleted the old files",
                () -> sharedFolder(table).toFile().list().length == live);
        assertThat(Cli.start(cluster, "report", id).exitsWith(0).out())
                .containsPattern("old remote files +none")
                .doesNotContain("held by", "in no snapshot");
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void aLeasedSnapshotOutlivesTheReleaseAndTheReportNamesIt() throws Exception {
        SampleTable table = new SampleTable(cluster, TablePath.of("erasure", "leased"), 1);
        Snapshot old = operations.snapshotsOf(operations.loadDeep(table, ROWS)).get(0);
        cluster.admin()
                .createKvSnapshotLease("reader", Duration.ofHours(1).toMillis())
                .acquireSnapshots(Map.of(old.bucket, old.id))
                .get();

        String id =
                admin.compact(
                                CompactionRequest.table(table.path(), RECLAIM)
                                        .withOptions("release-snapshots=true"))
                        .get();
        operations.awaitSuccess(id);

        assertThat(admin.reportCompaction(id).get().toString())
                .contains("held by snapshot " + old.id + "\n");
        cluster.admin().dropTable(table.path(), false).get();
        assertThat(admin.reportCompaction(id).get().getBuckets()).hasSize(1);
    }

    private Path sharedFolder(SampleTable table) throws Exception {
        long id = cluster.admin().getTableInfo(table.path()).get().getTableId();
        return cluster.remoteFolder()
                .resolve("kv/erasure/" + table.path().getTableName() + "-" + id + "/0/shared");
    }
}
