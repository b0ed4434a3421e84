package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.ScheduleStatus.DONE;
import static dev.dredge.ScheduleStatus.FAILED;
import static dev.dredge.ScheduleStatus.RUNNING;
import static dev.dredge.e2e.Operations.CRAWL;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.ScheduleInfo;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** "Every night, compact what is worth it." */
class ScheduleTest extends SharedClusterTest {
    private static final DateTimeFormatter TOKYO =
            DateTimeFormatter.ofPattern("HH:mm:ss").withZone(ZoneId.of("Asia/Tokyo"));

    @Test
    void aRepeatingScheduleChoosesAnewAndWorksOnlyInItsWindow() throws Exception {
        FlinkSql flink = flink(Flink.V1_18);
        Instant opens = Instant.now().plusSeconds(5).truncatedTo(ChronoUnit.SECONDS);
        newTable("rounds", "audit", 1).loadAndDeleteHalf(2000);
        String window = TOKYO.format(opens) + "-" + TOKYO.format(opens.plusSeconds(3600));
        String add =
                "CALL sys.schedule_compaction('often', 'reclaim', 'rounds', '!audit', '*',"
                        + " 'every=1s,window="
                        + window
                        + " Asia/Tokyo')";
        Map<String, String> added = flink.singleRow(add);
        assertThat(flink.singleRow(add)).containsEntry("create_time", added.get("create_time"));
        assertThat(failureOf(admin.scheduleCompaction("often", CompactionRequest.cluster(RECLAIM))))
                .hasMessageContaining("another definition");

        ScheduleInfo looked =
                operations.awaitSchedule("often", "has looked", it -> it.getRounds() > 0);
        assertThat(looked.getLastResultTime().orElseThrow()).isAfterOrEqualTo(opens);
        assertThat(looked.getLastResult().orElseThrow()).contains("1 in excluded tables");

        SampleTable later = newTable("rounds", "later", 1);
        later.loadAndDeleteHalf(2000);
        Wait.until(
                "a round has compacted the new table",
                () -> later.awaitSnapshots().get(0).entries() == 1000);
        assertThat(later.wrongRows()).isEmpty();
        assertThat(flink.execute("CALL sys.compaction_overview()"))
                .anyMatch(
                        row ->
                                row.get("kind").equals("SCHEDULE")
                                        && row.get("name").equals("often"));
        flink.singleRow("CALL sys.drop_compaction_schedule('often')");
        assertThat(admin.listCompactionSchedules().get()).isEmpty();
    }

    @Test
    void aPersonGoesFirstTheScheduleGoesOnAndDroppingItCancels() throws Exception {
        SampleTable slow = newTable("turns", "slow", 4);
        SampleTable mine = newTable("turns", "mine", 1);
        operations.loadDeep(slow, 16_000);
        CompactionRequest crawl = CompactionRequest.table(slow.path(), RECLAIM).withOptions(CRAWL);
        admin.scheduleCompaction("crawl", crawl).get();
        String first = runningOperation("crawl");
        operations.awaitHeldByRate(first);
        assertThat(Cli.start(cluster, "status").exitsWith(0).out())
                .contains(
                        "tablet-1     READY",
                        "Operation " + first + ": RUNNING",
                        "Schedule crawl: RUNNING");

        operations.run(CompactionRequest.table(mine.path(), RECLAIM));
        CompactionInfo preempted = admin.getCompaction(first).get();
        assertThat(preempted.getEndReason()).contains("PREEMPTED");
        assertThat(preempted.getScheduleName()).contains("crawl");
        operations.awaitSchedule(
                "crawl",
                "says why it is idle",
                it -> it.getWaitingReason().orElse("").contains("goes first"));

        slow.upsert(IntStream.range(0, 400), 1);
        String second = runningOperation("crawl");
        assertThat(Cli.start(cluster, "schedule", "drop", "crawl").exitsWith(0).out())
                .contains(second + " is cancelled");
        assertThat(operations.awaitEnd(second).getEndReason()).contains("REQUESTED");
    }

    @Test
    void aBucketThatKeepsFailingIsSetAsideAfterTheRestIsDone() throws Exception {
        operations.loadDeep(newTable("aside", "large", 1), 8000);
        newTable("aside", "unwritten", 2);
        Cli.start(
                        cluster,
                        "schedule",
                        "add",
                        "tight",
                        "--database",
                        "aside",
                        "--disk-budget",
                        "1kb")
                .exitsWith(0);
        admin.scheduleCompaction("other", CompactionRequest.tables("aside.un*", RECLAIM)).get();

        operations.awaitSchedule("other", "is done", it -> it.getStatus() == DONE);
        ScheduleInfo tight =
                operations.awaitSchedule("tight", "has failed", it -> it.getStatus() == FAILED);
        assertThat(tight.getRemainingBuckets()).isZero();
        assertThat(tight.getSetAside())
                .containsExactly("bucket 0 of aside.large: DISK_BUDGET_TOO_SMALL.");
        assertThat(Cli.start(cluster, "status").exitsWith(0).out())
                .contains("Schedule tight: FAILED", "bucket 0 of aside.large", "Recent failure");
        assertThat(Cli.start(cluster, "schedule", "list").exitsWith(0).out())
                .contains("Schedule other: RECLAIM of aside.un*", "DONE");
    }

    private static String runningOperation(String name) throws Exception {
        return operations
                .awaitSchedule(name, "runs", it -> it.getStatus() == RUNNING)
                .getOperationId()
                .orElseThrow();
    }
}
