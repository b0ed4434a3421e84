package dev.dredge.faults;

import static dev.dredge.faults.FaultCluster.ONE_THREAD;
import static dev.dredge.faults.agent.Point.INSPECTION_BEGINS;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionStatus;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import dev.dredge.harness.SstFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Buckets that cannot be compacted, or not now, on servers that stay up. */
class BucketFaultTest extends FaultTest {
    @Test
    void aDamagedFileFailsItsBucketByNameAndTheServerTakesWrites() throws Exception {
        Snapshot clean = loadDeep(2).get(0);
        SstFile victim = clean.files.stream().max(Comparator.comparing(f -> f.bytes)).orElseThrow();
        Path file =
                traceEverywhere(INSPECTION_BEGINS).stream()
                        .filter(event -> event.bucket() == 0)
                        .findAny()
                        .orElseThrow()
                        .folder
                        .resolve("db/" + victim.name);

        flipAByte(file);
        Outcomes outcomes = outcomes(reclaimAgain(null));

        assertThat(outcomes.all()).containsExactly("DAMAGED_FILE", "SUCCEEDED");
        assertThat(outcomes.messageOf(0)).contains(victim.name);
        // Had RocksDB met the damage itself, these writes would shut the server down.
        table.upsert(IntStream.range(-10, 0), 0);
        flipAByte(file);
        assertRecovered();
    }

    private static void flipAByte(Path file) throws IOException {
        try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
            bytes.seek(100);
            int old = bytes.read();
            bytes.seek(100);
            bytes.write(~old);
        }
    }

    @Test
    void aServerThatFailsThreeInARowGetsNoMoreOfThatTable() throws Exception {
        loadAndKeepWriting(5);
        faults(ONE_THREAD).fail(INSPECTION_BEGINS);

        Outcomes outcomes = outcomes(reclaim());

        assertThat(outcomes.on(ONE_THREAD).all()).hasSize(3).containsOnly("INTERNAL");
        assertThat(outcomes.with("SERVER_FAILING")).hasSize(2);
        assertThat(outcomes.with("SUCCEEDED")).hasSize(10);
        assertThat(faults(ONE_THREAD).trace(INSPECTION_BEGINS)).hasSize(3);
        releaseAll();
        String advised =
                outcomes.with("SERVER_FAILING").get(0).getError().orElseThrow().getMessage();
        assertThat(outcomes(reclaimAgain(Operations.quotedIn(advised))).all())
                .hasSize(5)
                .containsOnly("SUCCEEDED");
        assertRecovered();
    }

    @Test
    void aThreadThatCannotStartCostsOnlyItsOwnTask() throws Exception {
        load(FaultCluster.SERVERS, 600);
        int logged = server(ONE_THREAD).log().length();
        faults(ONE_THREAD).fail(Point.THREAD_START_BEGINS);
        String id = reclaim();
        awaitLogged(server(ONE_THREAD), logged, "its thread cannot start");

        releaseAll();

        assertThat(outcomes(id).all()).containsOnly("SUCCEEDED");
        awaitLogged(server(ONE_THREAD), logged, "Operation " + id + ": ");
    }

    @Test
    void rowsThatWerePinnedBeforeAPauseAreNotCalledGone() throws Exception {
        for (Faults faults : allFaults) {
            faults.pinRows();
        }
        table = new SampleTable(cluster, path, 1);
        List<BucketInfo> loaded = operations.loadDeep(table, DEEP_ROWS);
        Faults leader = faults(loaded.get(0).getServerId().orElseThrow());
        leader.hold(Point.STEP_ENDED, 1);
        String id = reclaim("disk-budget=600kb");
        // The first steps only move the deletions down, and those after them sweep the keys.
        for (int step = 1; step < 4; step++) {
            leader.awaitHeld(Point.STEP_ENDED, step);
            leader.hold(Point.STEP_ENDED, 1);
        }
        leader.awaitHeld(Point.STEP_ENDED, 4);
        admin.pauseCompaction(id).get();

        releaseAll();
        operations.awaitStatus(id, CompactionStatus.PAUSED);
        admin.resumeCompaction(id).get();

        List<BucketInfo> buckets = operations.awaitSuccess(id);
        assertThat(operations.snapshotsOf(buckets).get(0).tombstones())
                .isBetween(1L, DEEP_ROWS / 50 - 1L);
        assertThat(buckets.get(0).getCoveredLogOffset()).isEmpty();
        Outcomes again = outcomes(reclaimAgain(null));
        assertThat(again.buckets.get(0).getCoveredLogOffset()).isPresent();
    }

    @Test
    void aDeadlineSavesTheWorkSoFar() throws Exception {
        List<String> before = loadDeep(1).get(0).fileNames();

        // The rate allows one step. A slow machine needs a later deadline to get that far.
        CompactionInfo ended;
        int seconds = 1;
        do {
            ended =
                    operations.awaitEnd(
                            reclaimAgain(Operations.CRAWL + ",timeout=" + seconds + "s"));
            seconds *= 2;
        } while (traceEverywhere(STEP_BEGINS).isEmpty() && seconds < 100);

        assertThat(ended.getStatus()).isEqualTo(CompactionStatus.CANCELLED);
        assertThat(ended.getEndReason()).contains("DEADLINE");
        Outcomes outcomes = outcomes(ended.getOperationId());
        assertThat(outcomes.all()).containsExactly("CANCELLED");
        assertThat(outcomes.buckets.get(0).getFilesRewritten().orElseThrow()).isPositive();
        Snapshot saved = operations.snapshotsOf(outcomes.buckets).get(0);
        assertThat(saved.fileNames()).isNotEqualTo(before);
        assertRecovered();
    }

    @Test
    void writePressureMeansWaitingAndThenWorkOrFailure() throws Exception {
        table = new SampleTable(cluster, path, 1);
        String id;
        setCompactionThreads(0);
        try {
            // Dredge yields from 9 files in L0, and RocksDB slows writes down from 20.
            for (int row = 0; sstFileCount() < 12; row += 1000) {
                table.upsert(IntStream.range(row, row + 1000), 0);
            }

            Outcomes impatient = outcomes(reclaim("max-wait=500ms"));
            assertThat(impatient.all()).containsExactly("WAIT_EXCEEDED");
            assertThat(impatient.messageOf(0)).contains("piled up in L0");

            id = reclaimAgain(null);
            BucketInfo waiting = operations.awaitWaiting(id, "piled up in L0");
            assertThat(waiting.getPhase()).contains("WAITING");
            assertThat(traceEverywhere(STEP_BEGINS)).isEmpty();
        } finally {
            setCompactionThreads(1);
        }

        assertThat(outcomes(id).all()).containsExactly("SUCCEEDED");
        assertThat(table.wrongRows()).isEmpty();
    }

    /** Of the table's one bucket, wherever its leader is. */
    private long sstFileCount() throws IOException {
        long count = 0;
        for (FlussServer server : cluster.tabletServers()) {
            Path folder = server.dataFolder().resolve(path.getDatabaseName());
            if (Files.exists(folder)) {
                try (Stream<Path> files = Files.walk(folder)) {
                    count += files.filter(file -> file.toString().endsWith(".sst")).count();
                }
            }
        }
        return count;
    }

    private void setCompactionThreads(int count) throws Exception {
        for (Faults faults : allFaults) {
            faults.setCompactionThreads(count);
        }
    }
}
