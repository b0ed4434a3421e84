package dev.dredge.faults;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.faults.FaultCluster.SERVERS;
import static dev.dredge.faults.FaultCluster.THREAD_EACH;
import static dev.dredge.faults.agent.Point.CLEANUP_ENDED;
import static dev.dredge.faults.agent.Point.INSPECTION_BEGINS;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static dev.dredge.faults.agent.Point.STEP_ENDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.e2e.Operations;
import dev.dredge.faults.agent.Point;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Buckets that run side by side, and what they leave behind. */
class TaskThreadsTest extends FaultTest {
    /** Dredge's objects, RocksDB's native handles, metrics, and the tasks of timers. */
    private static final String COUNTED_CLASSES =
            "dev\\.dredge\\.(server|internal\\.Rocks).*|org\\.rocksdb\\..*"
                    + "|org\\.apache\\.fluss\\.metrics\\.(groups\\..*|.*Counter|.*View)"
                    + "|.*ScheduledFutureTask";

    @Test
    void asManyBucketsRunAtOnceAsTheSettingSaysAndNeverMore() throws Exception {
        loadAndKeepWriting(5);
        List<Integer> expected = List.of(1, 2, 5);
        holdEverywhere(STEP_BEGINS);
        String id = reclaim();
        for (int server = 0; server < SERVERS; server++) {
            faults(server).awaitHeld(STEP_BEGINS, expected.get(server));
        }
        assertThat(admin.getCompaction(id).get().getRunning()).isEqualTo(8);
        releaseAll();

        assertThat(outcomes(id).all()).containsOnly("SUCCEEDED");
        for (int server = 0; server < SERVERS; server++) {
            assertThat(mostAtOnce(server, INSPECTION_BEGINS, CLEANUP_ENDED))
                    .isEqualTo(expected.get(server));
        }
        stopTraffic();
        assertThat(table.wrongRows()).isEmpty();
    }

    @Test
    void oneBucketsStepUsesUpTheRateOfAll() throws Exception {
        load(3 * SERVERS, 3 * SERVERS * 700);
        faults(THREAD_EACH).hold(INSPECTION_BEGINS, 2);
        String id = reclaim(Operations.CRAWL);
        Wait.until(
                "the third bucket steps", () -> !faults(THREAD_EACH).trace(STEP_ENDED).isEmpty());

        releaseAll();
        Wait.until("the other two wait", () -> idleAndWaiting(id, "rate") == 2);

        assertThat(faults(THREAD_EACH).trace(STEP_BEGINS)).hasSize(1);
    }

    @Test
    void stepsShareOneDiskBudget() throws Exception {
        // Each bucket is one file of about 90 KB, so that two steps fit the budget and three not.
        int rows = 4 * SERVERS * 800;
        load(4 * SERVERS, rows);
        assertThat(outcomes(reclaim()).all()).containsOnly("SUCCEEDED");
        table.delete(IntStream.range(0, rows).filter(row -> row % 20 == 0));

        String options = "disk-budget=250kb";
        forgetTraces();
        faults(THREAD_EACH).holdAll(STEP_BEGINS);
        String id = reclaim(options);
        faults(THREAD_EACH).awaitHeld(STEP_BEGINS, 2);
        Wait.until("the other two wait", () -> idleAndWaiting(id, "taken up by other steps") == 2);
        releaseAll();

        assertThat(outcomes(id).all()).containsOnly("SUCCEEDED");
        assertThat(mostAtOnce(THREAD_EACH, STEP_BEGINS, STEP_ENDED)).isEqualTo(2);
    }

    @Test
    void aThousandBucketsLeaveNothingBehind() throws Exception {
        int buckets = 7 * SERVERS;
        load(buckets, 20 * buckets);
        int done = writeAndReclaim(buckets);
        List<Map<String, Long>> before = new ArrayList<>();
        for (FlussServer server : cluster.tabletServers()) {
            before.add(holdings(server));
        }

        while (done <= 1000 + buckets) {
            done += writeAndReclaim(buckets);
        }

        for (int id = 0; id < SERVERS; id++) {
            FlussServer server = server(id);
            Map<String, Long> earlier = before.get(id);
            Wait.until(
                    server + " holds no more than before",
                    () -> growth(earlier, holdings(server), buckets),
                    Map::isEmpty);
            Wait.until(
                    server + " has no thread left from its buckets",
                    () -> Processes.threadNames(server),
                    names -> names.stream().filter(TaskThreadsTest::isWorkThread).count() == 0);
        }
        assertThat(table.wrongRows()).isEmpty();
    }

    private int writeAndReclaim(int buckets) throws Exception {
        table.upsert(IntStream.range(0, 10 * buckets), 1);
        return operations.run(CompactionRequest.table(path, RECLAIM)).size();
    }

    /** The pools for requests and for local files keep their threads for a while. */
    private static boolean isWorkThread(String name) {
        return name.startsWith("dredge-") && !name.matches("dredge-(outbox|request|io)");
    }

    private static Map<String, Long> holdings(FlussServer server) throws Exception {
        Map<String, Long> counts = Processes.liveObjects(server);
        counts.keySet().removeIf(name -> !name.matches(COUNTED_CLASSES) || name.contains("Lambda"));
        assertThat(counts).containsKeys("dev.dredge.server.NativeServer", "org.rocksdb.RocksDB");
        counts.put("open files", (long) Processes.openFiles(server).size());
        counts.put("threads", (long) Processes.threadNames(server).size());
        return counts;
    }

    /** Fluss's pools fill up a little. A leak for each bucket would be hundreds. */
    private static Map<String, Long> growth(
            Map<String, Long> before, Map<String, Long> after, int allowance) {
        Map<String, Long> growth = new TreeMap<>();
        after.forEach((name, count) -> growth.put(name, count - before.getOrDefault(name, 0L)));
        growth.entrySet()
                .removeIf(e -> e.getValue() <= (e.getKey().startsWith("dev.") ? 0 : allowance));
        return growth;
    }

    /** The buckets on the server with a thread for each that wait, and have not had a step. */
    private long idleAndWaiting(String id, String words) throws Exception {
        return admin.getCompaction(id).get().getCurrentExecutions().stream()
                .filter(bucket -> bucket.getServerId().orElseThrow() == THREAD_EACH)
                .filter(bucket -> bucket.getWaitingReason().orElse("").contains(words))
                .map(BucketInfo::getBytesDone)
                .filter(done -> done.orElseThrow() == 0)
                .count();
    }

    private int mostAtOnce(int server, Point enter, Point leave) throws IOException {
        Set<Path> inside = new HashSet<>();
        int most = 0;
        for (Faults.Event event : faults(server).trace()) {
            if (event.point == enter) {
                inside.add(event.folder);
            } else if (event.point == leave) {
                inside.remove(event.folder);
            }
            most = Math.max(most, inside.size());
        }
        return most;
    }
}
