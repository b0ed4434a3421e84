package dev.dredge.twin;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.CompactionMode.RECLAIM;

import dev.dredge.CompactionMode;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Wait;
import dev.dredge.twin.Compactions.Disturbance;
import dev.dredge.twin.Kind.Life;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import org.apache.fluss.client.Connection;
import org.apache.fluss.metadata.TableBucket;

/** What one seed does to a cluster. The seed fixes the writes and the steps, but not the timing. */
final class Scenario {
    private final LocalCluster cluster;
    private final long seed;
    private final SplittableRandom random;
    private final List<String> faults;

    /** Each compacted table, followed by its untouched twin. */
    private final List<Twin> tables = new ArrayList<>();

    private final Workload workload;
    private final Leaders leaders;
    private final Compactions compactions;

    /** Adds what the comparisons find to {@code faults}. */
    Scenario(LocalCluster cluster, Connection connection, long seed, List<String> faults)
            throws Exception {
        this.cluster = cluster;
        this.seed = seed;
        this.random = new SplittableRandom(seed);
        this.faults = faults;
        for (Kind kind : Kind.values()) {
            // Fluss's own snapshot of such a bucket would spoil the ids of both twins.
            if (kind != Kind.NO_INSERT_IDS || !hasPeriodicSnapshots(seed)) {
                tables.add(new Twin(connection, Twin.COMPACTED, kind));
                tables.add(new Twin(connection, Twin.UNTOUCHED, kind));
            }
        }
        for (Twin table : tables) {
            table.awaitEndOffsets();
        }
        this.workload = new Workload(tables, seed);
        this.leaders = new Leaders(cluster, tables);
        this.compactions = new Compactions(cluster, workload, leaders, random.split());
    }

    static boolean hasPeriodicSnapshots(long seed) {
        return seed % 2 == 1;
    }

    void run() throws Exception {
        boolean optimizesFirst = random.nextBoolean();
        step("load");
        workload.load();
        workload.write();
        awaitSnapshotsOfIds();
        // A bucket that is restored from its log alone has rows, and no range of ids.
        step("move leaders");
        leaders.moveFrom(random.nextInt(2));

        step("compact");
        compactions.run(optimizesFirst ? OPTIMIZE : RECLAIM);
        step("restart with another compression");
        cluster.set("kv.rocksdb.compression.per.level", "ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD,ZSTD");
        leaders.restart(0);
        leaders.restart(1);
        leaders.spread();

        disturbOperations();

        step("compact, and restore buckets from the result");
        workload.write();
        workload.deleteAbsentKeys();
        compactions.run(optimizesFirst ? RECLAIM : OPTIMIZE);
        leaders.moveFrom(leaders.leadsAny(0) ? 0 : 1);
        workload.wake(Life.DELETES_ONLY);
        compare();
    }

    private void disturbOperations() throws Exception {
        List<Disturbance> order = Arrays.asList(Disturbance.values());
        Collections.shuffle(order, new Random(random.nextLong()));
        Disturbance addsColumn = order.get(random.nextInt(order.size()));
        Disturbance wakes = order.get(random.nextInt(order.size()));
        for (Disturbance disturbance : order) {
            if (disturbance == addsColumn) {
                step("add a column");
                workload.addColumn();
            }
            if (disturbance == wakes) {
                compare();
                step("write the resting tables");
                workload.wake(Life.LOADED, Life.EMPTIED, Life.UNWRITTEN);
                awaitSnapshotsOfIds();
            }
            CompactionMode mode = random.nextBoolean() ? OPTIMIZE : RECLAIM;
            if (disturbance == order.get(0)) {
                // Only now are there files of the old compression.
                mode = MIGRATE;
            }
            step(mode + ", and a " + disturbance);
            compactions.runInto(disturbance, mode);
        }
    }

    /**
     * Were a bucket with ids restored before its first periodic snapshot, Fluss itself would then
     * snapshot it without a range, and later repeat ids.
     */
    private void awaitSnapshotsOfIds() throws Exception {
        for (Twin table : tables) {
            if (hasPeriodicSnapshots(seed)
                    && table.kind.hasIds()
                    && workload.hasInserted(table.kind)) {
                for (TableBucket bucket : table.buckets) {
                    Wait.until(table + " has snapshots", () -> table.hasSnapshot(bucket));
                }
            }
        }
    }

    private void compare() throws Exception {
        step("compare");
        for (int pair = 0; pair < tables.size(); pair += 2) {
            faults.addAll(
                    new Comparison(tables.get(pair), tables.get(pair + 1), workload).faults());
        }
    }

    private void step(String what) {
        System.out.printf("%tT twin seed %d: %s%n", System.currentTimeMillis(), seed, what);
    }
}
