package dev.dredge.faults;

import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Server;
import dev.dredge.harness.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
    private static final ObjectMapper JSON = new ObjectMapper();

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
        List<TableBucket> buckets =
                IntStream.range(0, table.getNumBuckets())
                        .mapToObj(bucket -> new TableBucket(table.getTableId(), bucket))
                        .collect(Collectors.toList());
        awaitInSync(cluster, buckets, table.getTableConfig().getReplicationFactor());
    }

    public static void awaitInSync(LocalCluster cluster, List<TableBucket> buckets, int replicas)
            throws Exception {
        Callable<Map<TableBucket, JsonNode>> behind =
                () -> {
                    Map<TableBucket, JsonNode> states = statesOf(cluster, buckets);
                    states.values().removeIf(state -> state.get("isr").size() == replicas);
                    return states;
                };
        String what = "every bucket has " + replicas + " replicas in sync";
        Map<TableBucket, JsonNode> left =
                Wait.until(what, behind, states -> states.isEmpty() || isStuck(cluster, states));
        if (!left.isEmpty()) {
            System.out.println("Restarting the coordinator, as Fluss is stuck at " + left);
            // At its start it sends each leader the stored set, which that leader then completes.
            cluster.coordinator().restart();
            cluster.awaitRunningServersKnown();
            Wait.until(what + ", after the coordinator's restart", behind, Map::isEmpty);
        }
    }

    /**
     * If a follower fetches while the leader changes, Fluss 0.9.1's old leader can leave itself out
     * of the stored in-sync set. The new leader is not told, so it never mends the set.
     */
    private static boolean isStuck(LocalCluster cluster, Map<TableBucket, JsonNode> states) {
        for (int id = 0; id < cluster.tabletServers().size(); id++) {
            String log = logOf(cluster.tabletServers().get(id));
            for (Map.Entry<TableBucket, JsonNode> bucket : states.entrySet()) {
                int inSync = bucket.getValue().get("isr").path(0).asInt();
                String update =
                        String.format(
                                "ISR updated to [%s] and bucket epoch updated to %s for bucket %s",
                                inSync, bucket.getValue().get("bucket_epoch"), bucket.getKey());
                if (inSync != id && log.contains(update)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static String logOf(Server server) {
        try {
            return server.log();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static int leaderOf(LocalCluster cluster, TableBucket bucket) throws Exception {
        return leadersOf(cluster, List.of(bucket)).get(0);
    }

    public static List<Integer> leadersOf(LocalCluster cluster, List<TableBucket> buckets)
            throws Exception {
        return statesOf(cluster, buckets).values().stream()
                .map(state -> state.get("leader").asInt())
                .collect(Collectors.toList());
    }

    private static Map<TableBucket, JsonNode> statesOf(
            LocalCluster cluster, List<TableBucket> buckets) throws Exception {
        Map<TableBucket, JsonNode> states = new LinkedHashMap<>();
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        try {
            for (TableBucket bucket : buckets) {
                states.put(bucket, JSON.readTree(zooKeeper.getData(nodeOf(bucket), false, null)));
            }
        } finally {
            zooKeeper.close();
        }
        return states;
    }

    private static String nodeOf(TableBucket bucket) {
        String owner =
                bucket.getPartitionId() == null
                        ? "tables/" + bucket.getTableId()
                        : "partitions/" + bucket.getPartitionId();
        return "/fluss/tabletservers/" + owner + "/buckets/" + bucket.getBucket() + "/leader_isr";
    }
}
