package dev.dredge.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.harness.Server;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * {@code ./dev bench kills}: each round kills a random process at a random moment of a RECLAIM.
 * Only Dredge takes snapshots here, so every new leader restores one of them.
 */
class KillSoak extends FaultTest {
    private static final int BUCKETS = 6;
    private static final int ROWS = 30_000;

    /** About as long as an operation takes at its rate. */
    private static final int LATEST_KILL_MILLIS = 3000;

    private final Random random = new Random(Long.getLong("dredge.seed"));

    @Test
    void noKillCostsARowOrMakesASuccessUntrue() throws Exception {
        load(BUCKETS, ROWS);
        Instant end = Instant.now().plus(Duration.ofMinutes(Long.getLong("dredge.minutes")));
        Map<String, Integer> counts = new TreeMap<>();
        int kills = 0;
        while (Instant.now().isBefore(end)) {
            table.upsert(random.ints(ROWS / 4, 0, ROWS), ++kills);
            table.delete(random.ints(ROWS / 4, 0, ROWS));
            reclaimAndKill().all().forEach(outcome -> counts.merge(outcome, 1, Integer::sum));
            assertThat(table.wrongRows()).as("after kill %d", kills).isEmpty();
        }
        assertRecovered();
        System.out.printf("%d kills cost no row. The buckets ended as %s.%n", kills, counts);
    }

    private Outcomes reclaimAndKill() throws Exception {
        List<Server> processes = new ArrayList<>(cluster.flussServers());
        processes.add(cluster.zooKeeper());
        Server victim = processes.get(random.nextInt(processes.size()));
        Replicas.awaitInSync(cluster, path);
        keepWriting(ROWS);
        String id = reclaimAgain("rate=1mb");
        Thread.sleep(random.nextInt(LATEST_KILL_MILLIS));

        assertThat(processes).as("no process died by itself").allMatch(Server::isAlive);
        victim.kill();
        cluster.start();

        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.all()).as("%s killed", victim).isSubsetOf("SUCCEEDED", "INTERRUPTED");
        table.awaitLeaders();
        stopTraffic();
        return outcomes;
    }
}
