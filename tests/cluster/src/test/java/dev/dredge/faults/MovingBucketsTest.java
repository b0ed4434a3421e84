package dev.dredge.faults;

import static dev.dredge.faults.FaultCluster.ONE_THREAD;
import static dev.dredge.faults.FaultCluster.SERVERS;
import static dev.dredge.faults.FaultCluster.THREAD_EACH;
import static dev.dredge.faults.FaultCluster.TWO_THREADS;
import static dev.dredge.faults.agent.Point.ABORT_BEGINS;
import static dev.dredge.faults.agent.Point.INSPECTION_BEGINS;
import static dev.dredge.faults.agent.Point.SNAPSHOT_BEGINS;
import static dev.dredge.faults.agent.Point.STEP_BEGINS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;
import org.junit.jupiter.api.Test;

/** Buckets that change their leader or vanish in the middle of an operation. */
class MovingBucketsTest extends FaultTest {
    @Test
    void aRollingRestartAbortsRunningStepsAndTheRestFollowTheirLeaders() throws Exception {
        loadAndKeepWriting(4);
        // These steps never end by themselves: a server stops only if it aborts them.
        holdEverywhere(STEP_BEGINS);
        String id = reclaim();

        List<Integer> aborted = new ArrayList<>();
        for (int server : List.of(THREAD_EACH, TWO_THREADS, ONE_THREAD)) {
            aborted.add(faults(server).awaitHeld(STEP_BEGINS));
            server(server).stop();
            assertThat(faults(server).trace(ABORT_BEGINS)).isNotEmpty();
            faults(server).release();
            cluster.start();
            Replicas.awaitInSync(cluster, path);
        }

        Outcomes outcomes = outcomes(id);
        assertThat(aborted).extracting(outcomes::of).containsOnly("INTERRUPTED");
        assertThat(outcomes.all()).containsOnly("INTERRUPTED", "SUCCEEDED");
        assertRecovered();
    }

    @Test
    void aRebalanceInterruptsOnlyTheRunningBucket() throws Exception {
        loadAndKeepWriting(3);
        faults(ONE_THREAD).hold(SNAPSHOT_BEGINS, 1);
        String id = reclaim();
        int running = faults(ONE_THREAD).awaitHeld(SNAPSHOT_BEGINS);
        operations.awaitSucceeded(id, 6);

        Replicas.moveLeadersFrom(cluster, ONE_THREAD);
        releaseAll();

        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.of(running)).isEqualTo("INTERRUPTED");
        assertThat(outcomes.on(ONE_THREAD).all()).containsExactly("INTERRUPTED");
        assertThat(outcomes.with("SUCCEEDED")).hasSize(8);
        assertRecovered();
    }

    @Test
    void aTableDroppedAndCreatedAgainIsAnotherTable() throws Exception {
        load(5 * SERVERS, 3000);
        long droppedId = cluster.admin().getTableInfo(path).get().getTableId();
        holdEverywhere(STEP_BEGINS);
        String id = reclaim();
        faults(THREAD_EACH).awaitHeld(STEP_BEGINS, 5);

        cluster.admin().dropTable(path, false).get();
        table = new SampleTable(cluster, path, 5 * SERVERS);

        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.all()).containsOnly("INTERRUPTED", "BUCKET_DROPPED");
        assertThat(outcomes.on(THREAD_EACH).all()).hasSize(5).containsOnly("INTERRUPTED");
        assertThat(traceEverywhere(INSPECTION_BEGINS))
                .allMatch(event -> event.folder.getParent().endsWith("orders-" + droppedId));
        table.upsert(IntStream.range(0, 3000), 0);
        assertThat(outcomes(reclaimAgain(null)).all()).containsOnly("SUCCEEDED");
    }

    @Test
    void aPartitionDroppedAndCreatedAgainFailsAloneAndBansNoServer() throws Exception {
        PartitionSpec monday = new PartitionSpec(Map.of("day", "monday"));
        createPartitionedTable(5 * SERVERS);
        cluster.admin().createPartition(path, monday, false).get();
        cluster.admin()
                .createPartition(path, new PartitionSpec(Map.of("day", "tuesday")), false)
                .get();
        writeEveryBucket("monday");
        writeEveryBucket("tuesday");
        holdEverywhere(SNAPSHOT_BEGINS);
        String id = reclaim();
        faults(THREAD_EACH).awaitHeld(SNAPSHOT_BEGINS, 10);

        cluster.admin().dropPartition(path, monday, false).get();
        for (Faults.Event held : traceEverywhere(SNAPSHOT_BEGINS)) {
            if (held.folder.getParent().getFileName().toString().startsWith("monday")) {
                Wait.until(held.folder + " is deleted", () -> !Files.exists(held.folder));
            }
        }
        cluster.admin().createPartition(path, monday, false).get();
        releaseAll();

        Outcomes outcomes = outcomes(id);
        assertThat(outcomes.with("SUCCEEDED"))
                .extracting(bucket -> bucket.getPartitionName().orElseThrow())
                .hasSize(5 * SERVERS)
                .containsOnly("tuesday");
        assertThat(outcomes.all()).containsOnly("SUCCEEDED", "INTERRUPTED", "BUCKET_DROPPED");
        assertThat(outcomes.with("BUCKET_DROPPED"))
                .extracting(BucketInfo::getServerId)
                .allMatch(server -> server.isEmpty());
    }

    /** A bucket that was never written gets no snapshot. */
    private void writeEveryBucket(String day) throws Exception {
        UpsertWriter writer = cluster.connection().getTable(path).newUpsert().createWriter();
        for (int id = 0; id < 1000; id++) {
            writer.upsert(GenericRow.of(id, BinaryString.fromString(day)));
        }
        writer.flush();
    }

    private void createPartitionedTable(int buckets) throws Exception {
        Schema schema =
                Schema.newBuilder()
                        .column("id", DataTypes.INT())
                        .column("day", DataTypes.STRING())
                        .primaryKey("id", "day")
                        .build();
        TableDescriptor descriptor =
                TableDescriptor.builder()
                        .schema(schema)
                        .partitionedBy("day")
                        .distributedBy(buckets)
                        .build();
        cluster.admin()
                .createDatabase(path.getDatabaseName(), DatabaseDescriptor.EMPTY, false)
                .get();
        cluster.admin().createTable(path, descriptor, false).get();
    }
}
