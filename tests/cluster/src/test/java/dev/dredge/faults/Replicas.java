package dev.dredge.faults;

import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.List;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.cluster.rebalance.GoalType;
import org.apache.fluss.cluster.rebalance.RebalanceStatus;
import org.apache.fluss.cluster.rebalance.ServerTag;
import org.apache.fluss.metadata.TableInfo;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooKeeper;

/** What an operator does to the replicas of tables that have two. */
public final class Replicas {
    private Replicas() {}

    /** Runs Fluss's rebalance until the server leads nothing. */
    public static void moveLeadersFrom(LocalCluster cluster, int server) throws Exception {
        Admin admin = cluster.admin();
        admin.addServerTag(List.of(server), ServerTag.TEMPORARY_OFFLINE).get();
        try {
            String id = admin.rebalance(List.of(GoalType.LEADER_DISTRIBUTION)).get();
            Wait.until(
                    "the rebalance is complete",
                    () -> admin.listRebalanceProgress(id).get().orElseThrow().status(),
                    status -> status == RebalanceStatus.COMPLETED);
        } finally {
            admin.removeServerTag(List.of(server), ServerTag.TEMPORARY_OFFLINE).get();
        }
    }

    /** Until then, stopping another server would leave buckets without a leader. */
    public static void awaitInSync(LocalCluster cluster, TablePath path) throws Exception {
        TableInfo table = cluster.admin().getTableInfo(path).get();
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        try {
            for (int bucket = 0; bucket < table.getNumBuckets(); bucket++) {
                String node =
                        String.format(
                                "/fluss/tabletservers/tables/%d/buckets/%d/leader_isr",
                                table.getTableId(), bucket);
                Wait.until(
                        node + " has two replicas in sync",
                        () -> new ObjectMapper().readTree(zooKeeper.getData(node, false, null)),
                        state -> state.get("isr").size() == 2);
            }
        } finally {
            zooKeeper.close();
        }
    }
}
