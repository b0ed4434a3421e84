package dev.dredge.bench;

import static dev.dredge.faults.agent.Point.ABORT_BEGINS;
import static dev.dredge.faults.agent.Point.LEASE_WAIT_BEGINS;
import static dev.dredge.faults.agent.Point.LEASE_WAIT_ENDED;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.e2e.Operations;
import dev.dredge.faults.Faults;
import dev.dredge.faults.Replicas;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.ArrayList;
import java.util.List;
import org.apache.fluss.config.cluster.AlterConfig;
import org.apache.fluss.config.cluster.AlterConfigOpType;
import org.junit.jupiter.api.Test;

/** How long Fluss waits for a running step when it must close the step's database. */
class LeaderChangeBenchmark {
    private static final int ROUNDS = 5;

    private final List<Faults> faults = new ArrayList<>();
    private LocalCluster cluster;
    private LargeTable large;

    @Test
    void measure() throws Exception {
        try (LocalCluster started = new LocalCluster("bench-leader", 2)) {
            cluster = started;
            for (FlussServer server : cluster.tabletServers()) {
                faults.add(new Faults(server));
            }
            // A controlled shutdown is a leader change first. Without one, it is a case of its own.
            cluster.set("tablet-server.controlled-shutdown.max-retries", "0");
            large = new LargeTable(cluster.set("default.replication.factor", "2").start(), 1);
            large.reclaim();

            measure("a leader change", leader -> Replicas.moveLeadersFrom(cluster, leader));
            // A server takes two seconds to get to its databases, and a step must outlast them.
            String limiter = "kv.rocksdb.shared-rate-limiter.bytes-per-sec";
            AlterConfig slower = new AlterConfig(limiter, "20mb", AlterConfigOpType.SET);
            cluster.admin().alterClusterConfigs(List.of(slower)).get();
            measure("a shutdown", leader -> cluster.tabletServers().get(leader).stop());
        }
    }

    private void measure(String what, Disturbance disturbance) throws Exception {
        List<Double> delays = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            large.scatterDeletes();
            for (Faults each : faults) {
                each.reset();
            }
            String id = large.startReclaim(null);
            int leader = Wait.until("a step runs", this::serverInAStep, server -> server >= 0);

            disturbance.hit(leader);

            new Operations(cluster).awaitEnd(id);
            Faults trace = faults.get(leader);
            // A round in which no step was running says nothing.
            if (!trace.trace(ABORT_BEGINS).isEmpty()) {
                long begin = trace.trace(LEASE_WAIT_BEGINS).get(0).nanoTime;
                delays.add(Figures.millis(trace.trace(LEASE_WAIT_ENDED).get(0).nanoTime - begin));
            }
            cluster.start();
            large.table.awaitLeaders();
            Replicas.awaitInSync(cluster, large.table.path());
        }
        assertThat(delays).as("rounds that met a step").isNotEmpty();
        Figures.row(
                "delay of " + what + " in the middle of a step",
                "at most 200 ms",
                "%.0f ms at most (rounds: %s)",
                Figures.quantile(delays, 1),
                Figures.all(delays, "%.0f"));
    }

    private int serverInAStep() throws Exception {
        for (int server = 0; server < faults.size(); server++) {
            if (!faults.get(server).trace(STEP_BEGINS).isEmpty()) {
                return server;
            }
        }
        return -1;
    }

    private interface Disturbance {
        void hit(int leader) throws Exception;
    }
}
