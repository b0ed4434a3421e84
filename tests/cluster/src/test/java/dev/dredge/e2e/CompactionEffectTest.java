package dev.dredge.e2e;

import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.SstFile;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a compaction does to the files, as read from Fluss's own snapshots. */
class CompactionEffectTest extends SharedClusterTest {
    @Test
    void reclaimLeavesOnlyTheLiveRowsAndReportsTheTrueSizes() throws Exception {
        SampleTable table = newTable("effect", "reclaim", 3);
        operations.loadDeep(table, 45_000);
        table.upsert(IntStream.range(0, 1000).map(id -> id * 2), 1);
        List<Snapshot> before = table.awaitSnapshots();
        assertThat(before).allMatch(snapshot -> snapshot.tombstones() > 0);

        String id = admin.compact(CompactionRequest.table(table.path(), RECLAIM)).get();
        List<BucketInfo> buckets = operations.awaitSuccess(id);

        List<Snapshot> after = operations.snapshotsOf(buckets);
        assertThat(after).hasSize(3).allMatch(snapshot -> snapshot.tombstones() == 0);
        assertThat(after.stream().mapToLong(Snapshot::entries).sum())
                .isEqualTo(table.liveRowCount());
        assertThat(table.wrongRows()).isEmpty();

        for (int index = 0; index < buckets.size(); index++) {
            BucketInfo reported = buckets.get(index);
            Snapshot old = before.get(reported.getBucket());
            Snapshot compacted = after.get(index);
            assertThat(compacted.id).isGreaterThan(old.id);
            assertThat(compacted.bytes()).isLessThan(old.bytes());
            assertThat(reported.getBytesAfter()).contains(compacted.bytes());
            assertThat(reported.getFilesAfter()).contains((long) compacted.files.size());
            assertThat(reported.getTombstonesAfter()).contains(0L);
            assertThat(reported.getLogOffset()).contains(old.logOffset);
        }
        CompactionInfo ended = admin.getCompaction(id).get();
        assertThat(ended.getBytesAfter()).contains(after.stream().mapToLong(Snapshot::bytes).sum());
        assertThat(ended.getBytesBefore().orElseThrow())
                .isGreaterThan(ended.getBytesAfter().orElseThrow());
        assertThat(ended.getFirstError()).isEmpty();
    }

    /** RocksDB's own compactions may have dropped a bucket's tombstones: then delete some more. */
    private static List<Snapshot> snapshotsWithTombstones(SampleTable table) throws Exception {
        PrimitiveIterator.OfInt liveIds = IntStream.iterate(0, id -> id + 2).iterator();
        return Wait.until(
                "every bucket has tombstones",
                () -> {
                    table.delete(IntStream.generate(liveIds::next).limit(100));
                    return table.awaitSnapshots();
                },
                snapshots -> snapshots.stream().allMatch(snapshot -> snapshot.tombstones() > 0));
    }

    @Test
    void optimizeTurnsManySmallFilesInSeveralLevelsIntoOneLevel() throws Exception {
        SampleTable table = newTable("effect", "optimize", 1);
        table.upsert(IntStream.range(0, 20_000), 0);
        table.upsert(IntStream.range(0, 20_000).filter(id -> id % 7 == 0), 1);
        Snapshot before = table.awaitSnapshots().get(0);
        assertThat(before.levelCount()).as("%s", before).isGreaterThan(1);
        assertThat(before.files).hasSizeGreaterThan(20);

        List<BucketInfo> buckets = operations.run(CompactionRequest.table(table.path(), OPTIMIZE));

        Snapshot after = operations.snapshotsOf(buckets).get(0);
        assertThat(after.levelCount()).as("%s", after).isOne();
        assertThat(after.files).allMatch(file -> file.level > 0);
        assertThat(after.entries()).isEqualTo(table.liveRowCount());
        assertThat(table.wrongRows()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"OPTIMIZE", "RECLAIM", "MIGRATE"})
    void aBucketThatWasNeverWrittenSucceedsWithoutASnapshot(CompactionMode mode) throws Exception {
        SampleTable table = newTable("effect", "empty_" + mode, 1);

        String id = admin.compact(CompactionRequest.table(table.path(), mode)).get();

        BucketInfo bucket = operations.awaitSuccess(id).get(0);
        assertThat(table.latestSnapshots()).isEmpty();
        assertThat(bucket.getSnapshotId()).isEmpty();
        assertThat(bucket.getNoSnapshotReason()).contains("the bucket was never written");
        assertThat(admin.getCompaction(id).get().getWithoutSnapshot()).isOne();
        assertThat(Cli.start(cluster, "get", id).exitsWith(0).out()).contains("none for 1 of");
        assertThat(Cli.start(cluster, "buckets", id).exitsWith(0).out()).contains("never written");
        assertThat(admin.reportCompaction(id).get().toString()).contains("never written");
    }

    @Test
    void reclaimOfAFullyDeletedTableLeavesNoFile() throws Exception {
        SampleTable table = newTable("effect", "erased", 1);
        table.upsert(IntStream.range(0, 5000), 0);
        table.delete(IntStream.range(0, 5000));

        List<BucketInfo> buckets = operations.run(CompactionRequest.table(table.path(), RECLAIM));

        assertThat(operations.snapshotsOf(buckets).get(0).files).isEmpty();
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void theNextPeriodicSnapshotReleasesAnIdleBucketsOldRemoteFiles() throws Exception {
        SampleTable table = newTable("effect", "idle", 1);
        table.loadAndDeleteHalf(10_000);
        List<SstFile> replaced = new ArrayList<>(snapshotsWithTombstones(table).get(0).files);
        assertThat(replaced).allMatch(file -> Files.exists(file.remotePath));

        List<BucketInfo> buckets = operations.run(CompactionRequest.table(table.path(), RECLAIM));

        Snapshot ours = operations.snapshotsOf(buckets).get(0);
        replaced.removeIf(file -> ours.fileNames().contains(file.name));
        assertThat(replaced).isNotEmpty();
        Wait.until(
                "the old remote files are gone",
                () -> replaced.stream().noneMatch(file -> Files.exists(file.remotePath)));
        Snapshot periodic = table.latestSnapshots().get(0);
        assertThat(periodic.id).isEqualTo(ours.id + 1);
        assertThat(periodic.fileNames()).isEqualTo(ours.fileNames());
    }

    @Test
    void periodicSnapshotsGoOnAtTheirOwnInterval() throws Exception {
        SampleTable table = newTable("effect", "periodic", 1);
        for (int round = 0; round < 3; round++) {
            table.upsert(IntStream.range(0, 100), round);
            operations.run(CompactionRequest.table(table.path(), RECLAIM));
        }

        long start = System.nanoTime();
        long first = latestSnapshotId(table);
        Wait.until(
                "Fluss has taken four more snapshots",
                () -> {
                    table.upsert(IntStream.of(0), 0);
                    return latestSnapshotId(table) >= first + 4;
                });

        // A timer left over from a forced snapshot would make them come sooner. A slow machine
        // only makes them later.
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isGreaterThan(SNAPSHOT_INTERVAL.multipliedBy(3));
    }

    private static long latestSnapshotId(SampleTable table) throws Exception {
        return cluster.admin()
                .getLatestKvSnapshots(table.path())
                .get()
                .getSnapshotId(0)
                .orElseThrow();
    }
}
