package dev.dredge.faults;

import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.List;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.cluster.rebalance.GoalType;
import org.apache.fluss.cluster.rebalance.RebalanceStatus;
import org.apache.fluss.cluster.rebalance.ServerTag;
import org.apache.fluss.metadata.TableBucket;
import org.apache.fluss.metadata.TableInfo;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooKeeper;

/** What an operator does to the replicas of tables. */
public final class Replicas {
    private Replicas() {}

    /** Runs Fluss's rebalance until the server leads nothing. */
    public static void moveLeadersFrom(LocalCluster cluster, int server) throws Exception {
        rebalance(cluster, server, ServerTag.TEMPORARY_OFFLINE, GoalType.LEADER_DISTRIBUTION);
    }

    /** Runs Fluss's rebalance until the server is no replica of any bucket. */
    static void moveReplicasFrom(LocalCluster cluster, int server) throws Exception {
        rebalance(cluster, server, ServerTag.PERMANENT_OFFLINE, GoalType.REPLICA_DISTRIBUTION);
    }

    private static void rebalance(LocalCluster cluster, int server, ServerTag tag, GoalType goal)
            throws Exception {
        Admin admin = cluster.admin();
        admin.addServerTag(List.of(server), tag).get();
        try {
            String id = admin.rebalance(List.of(goal)).get();
            Wait.until(
                    "the rebalance is complete",
                    () -> admin.listRebalanceProgress(id).get().orElseThrow().status(),
                    status -> status == RebalanceStatus.COMPLETED);
        } finally {
            admin.removeServerTag(List.of(server), tag).get();
        }
    }

    /** Until then, stopping another server would leave buckets without a leader. */
    public static void awaitInSync(LocalCluster cluster, TablePath path) throws Exception {
        TableInfo table = cluster.admin().getTableInfo(path).get();
        int replicas = table.getTableConfig().getReplicationFactor();
        for (int bucket = 0; bucket < table.getNumBuckets(); bucket++) {
            TableBucket id = new TableBucket(table.getTableId(), bucket);
            Wait.until(
                    id + " has all replicas in sync",
                    () -> stateOf(cluster, id),
                    state -> state.get("isr").size() == replicas);
        }
    }

    static int leaderOf(LocalCluster cluster, TableBucket bucket) throws Exception {
        return stateOf(cluster, bucket).get("leader").asInt();
    }

    private static JsonNode stateOf(LocalCluster cluster, TableBucket bucket) throws Exception {
        String node =
                String.format(
                        "/fluss/tabletservers/tables/%d/buckets/%d/leader_isr",
                        bucket.getTableId(), bucket.getBucket());
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        try {
            return new ObjectMapper().readTree(zooKeeper.getData(node, false, null));
        } finally {
            zooKeeper.close();
        }
    }
}
