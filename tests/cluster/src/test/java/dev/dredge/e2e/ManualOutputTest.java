package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import dev.dredge.manual.Transcript;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.Test;

/** Does the manual's jobs in turn, and compares what the command prints with what they show. */
class ManualOutputTest {
    private LocalCluster cluster;

    @Test
    void eachJobPrintsWhatTheManualShows() throws Exception {
        try (LocalCluster own = new LocalCluster("manual", 2)) {
            cluster = own.set("kv.snapshot.interval", "2s").start();
            SampleTable orders = new SampleTable(cluster, Shop.ORDERS, 4);
            SampleTable customers = new SampleTable(cluster, TablePath.of("shop", "customers"), 1);
            orders.upsert(IntStream.range(0, 10_000), 0);
            customers.upsert(IntStream.range(0, 1000), 0);
            // Each snapshot adds a file to L0, and at four RocksDB would drop the tombstones
            // itself.
            new Operations(cluster).run(CompactionRequest.table(Shop.ORDERS, RECLAIM));
            orders.delete(IntStream.range(0, 5000).map(id -> 2 * id));
            orders.awaitSnapshots();
            customers.awaitSnapshots();

            check(Transcript.of("install.md", "cluster servers"));
            check(Transcript.of("free-space.md", "cluster inspect"));
            check(Transcript.of("free-space.md", "cluster compact"));
            check(Transcript.of("erasure.md", "--erase"));

            cluster.set("kv.rocksdb.compression.per.level", "ZSTD");
            for (FlussServer server : cluster.tabletServers()) {
                server.restart();
            }
            cluster.awaitRunningServersKnown();
            orders.awaitLeaders();
            check(Transcript.of("migrate.md", "--mode migrate"));

            check(Transcript.of("schedules.md", "add").replace("22:00-06:00", closedWindow()));
            orders.upsert(IntStream.range(0, 10_000), 1);
            CompactionRequest slow =
                    CompactionRequest.table(Shop.ORDERS, RECLAIM).withOptions(Operations.CRAWL);
            String id = cluster.compactions().compact(slow).get();
            Transcript progress = Transcript.of("troubleshooting.md", "get <id>");
            Wait.until(
                    progress.toString(),
                    () -> run("dredge cluster get " + id),
                    progress.replace("rate=2mb", Operations.CRAWL)::shows);
            check(Transcript.of("troubleshooting.md", "cluster status"));
        }
    }

    private static String closedWindow() {
        LocalTime now = LocalTime.now(ZoneId.of("Europe/Berlin")).truncatedTo(ChronoUnit.HOURS);
        return now.plusHours(6) + "-" + now.plusHours(7);
    }

    private void check(Transcript example) throws Exception {
        String[] commands =
                example.input()
                        .lines()
                        .filter(it -> it.startsWith("dredge "))
                        .toArray(String[]::new);
        assertThat(commands).hasSize(1);
        example.assertShows(run(commands[0]));
    }

    private String run(String command) throws Exception {
        return Cli.typed(cluster, command).exitsWith(0).out();
    }
}
