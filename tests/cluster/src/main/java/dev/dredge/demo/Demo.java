package dev.dredge.demo;

import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Snapshot;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;

/** {@code ./dev demo}: deletes half of a table on stock Fluss, and gets the space back from SQL. */
public final class Demo {
    private static final TablePath TABLE = TablePath.of("shop", "orders");
    private static final int ROWS = 400_000;
    private static final int BUCKETS = 4;

    /** The rate is low so that there is progress to watch. */
    private static final String COMPACT =
            "CALL sys.compact_kv(`table` => '" + TABLE + "', `options` => 'rate=5mb')";

    private static final long POLL_MILLIS = 1000;
    private static final double MEGABYTE = 1024 * 1024;

    private static volatile boolean stopping;

    private Demo() {}

    public static void main(String[] arguments) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopping = true));
        int exitCode = 0;
        LocalCluster cluster = new LocalCluster("demo", 2);
        try (cluster) {
            run(cluster, List.of(arguments).contains("--shell"));
        } catch (Exception failure) {
            if (stopping) {
                // Ctrl-C took the servers away under the demo. The JVM is exiting already.
                return;
            }
            failure.printStackTrace();
            System.err.println("The demo failed. The servers' logs are in " + cluster.logFolder());
            exitCode = 1;
        }
        say("Stopped the cluster.");
        System.exit(exitCode);
    }

    private static void run(LocalCluster cluster, boolean shell) throws Exception {
        say(
                "Starting stock Fluss with dredge-fluss.jar: ZooKeeper, a coordinator, 2 TabletServers.");
        // A thirty-second of Fluss's sizes gives this small table the shape of a large one.
        cluster.set("kv.rocksdb.writebuffer.size", "2mb")
                .set("kv.rocksdb.compaction.level.target-file-size-base", "2mb")
                .set("kv.rocksdb.compaction.level.max-size-level-base", "8mb")
                .set("kv.snapshot.interval", "5s")
                .start();

        SampleTable table = new SampleTable(cluster, TABLE, BUCKETS);
        try (FlinkSql flink = cluster.startFlinkWithCatalog(Flink.V1_20)) {
            say("Loading %,d rows into %s, then deleting every second one.", ROWS, TABLE);
            table.loadAndDeleteHalf(ROWS);
            List<Snapshot> before = table.awaitSnapshots();

            compact(flink);
            compare(before, table.latestSnapshots());
        }

        List<Integer> wrong = table.wrongRows();
        if (!wrong.isEmpty()) {
            throw new IllegalStateException(
                    wrong.size() + " rows are wrong, such as id " + wrong.get(0));
        }
        long live = table.liveRowCount();
        say("%nLooked up every key: %,d rows are intact, and %,d stay deleted.", live, ROWS - live);

        if (shell) {
            say("Deleting the upper half of the keys, to leave you something to compact.");
            table.delete(IntStream.range(ROWS / 2, ROWS).filter(id -> id % 2 == 0));
            Shell.attach(cluster);
        }
    }

    private static void compact(FlinkSql flink) throws Exception {
        say("%nFlink SQL> %s;", COMPACT);
        String id = flink.singleRow(COMPACT).get("operation_id");
        String get = "CALL sys.get_compaction('" + id + "')";
        say("Flink SQL> %s;", get);

        Map<String, String> status;
        do {
            Thread.sleep(POLL_MILLIS);
            status = flink.singleRow(get);
            String line =
                    String.format(
                            "  %-9s %s/%s buckets  %s",
                            status.get("compaction_status"),
                            status.get("succeeded"),
                            status.get("total"),
                            status.get("current_executions"));
            say("%s", line.stripTrailing());
        } while (status.get("end_time") == null);

        if (!status.get("compaction_status").equals("SUCCEEDED")) {
            throw new IllegalStateException("The compaction did not succeed: " + status);
        }
    }

    private static void compare(List<Snapshot> before, List<Snapshot> after) {
        say("%nIn Fluss's own snapshots:");
        say("  %-6s %10s %10s %11s", "", "size", "entries", "tombstones");
        describe("before", before);
        describe("after", after);
    }

    private static void describe(String when, List<Snapshot> snapshots) {
        say(
                "  %-6s %7.1f MB %,10d %,11d",
                when,
                sum(snapshots, Snapshot::bytes) / MEGABYTE,
                sum(snapshots, Snapshot::entries),
                sum(snapshots, Snapshot::tombstones));
    }

    private static long sum(List<Snapshot> snapshots, ToLongFunction<Snapshot> figure) {
        return snapshots.stream().mapToLong(figure).sum();
    }

    static void say(String format, Object... values) {
        System.out.printf(Locale.ROOT, format + "%n", values);
    }
}
