package dev.dredge.twin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.faults.Replicas;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.fluss.client.admin.Admin;
import org.apache.fluss.cluster.rebalance.GoalType;
import org.apache.fluss.cluster.rebalance.RebalanceStatus;
import org.apache.fluss.metadata.TableBucket;

/**
 * Makes buckets change their leaders, which restore them from their latest snapshots. Each call
 * returns when every bucket serves all its rows again.
 */
final class Leaders {
    private final LocalCluster cluster;
    private final List<Twin> tables;

    private interface Change {
        void make() throws Exception;
    }

    Leaders(LocalCluster cluster, List<Twin> tables) {
        this.cluster = cluster;
        this.tables = tables;
    }

    boolean leadsAny(int server) throws Exception {
        return leaders().contains(server);
    }

    void moveFrom(int server) throws Exception {
        assertThat(leaders()).as("the leaders before the move").contains(server);
        change(() -> Replicas.moveLeadersFrom(cluster, server));
        assertThat(leaders()).as("the leaders after the move").doesNotContain(server);
    }

    /** A move or a restart leaves all leaders on one server. */
    void spread() throws Exception {
        change(
                () -> {
                    Admin admin = cluster.admin();
                    String id = admin.rebalance(List.of(GoalType.LEADER_DISTRIBUTION)).get();
                    Wait.until(
                            "the rebalance is complete",
                            () -> admin.listRebalanceProgress(id).get().orElseThrow().status(),
                            status -> status == RebalanceStatus.COMPLETED);
                });
        assertThat(leaders()).as("the leaders after the rebalance").contains(0, 1);
    }

    /** Gracefully: after a kill, stock Fluss can lose the end of a log. */
    void restart(int server) throws Exception {
        change(cluster.tabletServers().get(server)::restart);
    }

    void restartCoordinator() throws Exception {
        change(cluster.coordinator()::restart);
    }

    private void change(Change change) throws Exception {
        awaitInSync();
        Map<Twin, Map<TableBucket, Long>> ends = new HashMap<>();
        for (Twin table : tables) {
            ends.put(table, table.awaitEndOffsets());
        }
        change.make();
        awaitInSync();
        for (Twin table : tables) {
            // A new leader hides the last writes until its follower has confirmed them.
            Wait.until(
                    table + " is back at " + ends.get(table),
                    table::awaitEndOffsets,
                    ends.get(table)::equals);
        }
    }

    private void awaitInSync() throws Exception {
        Replicas.awaitInSync(cluster, buckets(), 2);
    }

    private List<Integer> leaders() throws Exception {
        return Replicas.leadersOf(cluster, buckets());
    }

    private List<TableBucket> buckets() {
        return tables.stream()
                .flatMap(table -> table.buckets.stream())
                .collect(Collectors.toList());
    }
}
