package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.CRAWL;
import static dev.dredge.e2e.Operations.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.Dist;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.Prometheus;
import dev.dredge.harness.SampleTable;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.fluss.metadata.TablePath;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each release's command, Flink jar and Java client, on the other release's servers. */
@Tag(Dist.UPGRADE)
class UpgradeClientsTest {
    private static final String TOO_OLD = "a newer Dredge on the coordinator, server 0.";

    private LocalCluster cluster;
    private Operations operations;
    private SampleTable table;
    private Dist clients;

    @BeforeEach
    void createCluster() throws Exception {
        cluster = new LocalCluster("clients", 1).withSmallFiles().set("kv.snapshot.interval", "1h");
    }

    @AfterEach
    void stopCluster() {
        cluster.close();
    }

    @Test
    void oldClientsWorkOnNewServers() throws Exception {
        start(Dist.CURRENT, Dist.EARLIER);
        Cli.start(cluster, "compact", "--table", "shop.o*", "--erase").exitsWith(0);
        Cli.start(cluster, "schedule", "add", "once", "--all").exitsWith(0);
        operations.awaitSchedule("once", "has run", it -> it.getLastSuccessTime().isPresent());

        useTheCommand();
        useFlink();
        useJava();
    }

    @Test
    void newClientsWorkOnOldServersAndSayWhatThoseCannotDo() throws Exception {
        Prometheus coordinator = new Prometheus(cluster.coordinator());
        Prometheus tabletServer = new Prometheus(cluster.tabletServers().get(0));
        start(Dist.EARLIER, Dist.CURRENT);

        String ended = useTheCommand();
        FlinkSql flink = useFlink();
        useJava();

        List<String> known = operations.ids();
        for (String command :
                List.of(
                        "status",
                        "schedule list",
                        "schedule add once --all",
                        "inspect --all --by bucket",
                        "compact --table shop.orders --erase",
                        "compact --table shop.orders --min-gain 1%",
                        "compact --table shop.o*",
                        "compact --table shop.orders --table shop.events",
                        "compact --database shop --exclude shop.orders",
                        "compact --all --exclude shop.orders",
                        "compact --database shop --partition region=eu",
                        "compact --table shop.events --partition region!=eu",
                        "compact --table shop.events --partition dt<2026-01-02")) {
            assertThat(dredge(2, command).err()).as(command).contains(TOO_OLD);
        }
        assertThat(dredge(1, "report " + ended + " --require erased").err()).contains("no verdict");
        assertThatThrownBy(() -> flink.execute("CALL sys.compaction_overview()"))
                .hasMessageContaining(TOO_OLD);
        CompactionAdmin admin = cluster.compactions();
        assertThat(failureOf(admin.compact(CompactionRequest.tables("shop.*, !shop.o*", RECLAIM))))
                .hasMessageContaining(TOO_OLD);
        assertThat(operations.ids()).isEqualTo(known);

        Map<String, Double> series = coordinator.scrape();
        series.putAll(tabletServer.scrape());
        assertThat(series.keySet()).hasSameElementsAs(MetricsTest.releasedSeries());
    }

    private void start(Dist servers, Dist theClients) throws Exception {
        clients = theClients;
        cluster.flussServers().forEach(server -> server.setDist(servers));
        operations = new Operations(cluster.start());
        Shop.create(cluster);
        table = new SampleTable(cluster, TablePath.of("shop", "sales"), 2);
        operations.loadDeep(table, 10_000);
    }

    /** Gives an operation that has ended. */
    private String useTheCommand() throws Exception {
        assertThat(dredge(0, "servers").out()).containsPattern("tablet-0 .* READY");
        assertThat(dredge(0, "inspect --all").out()).contains("shop.sales");
        dredge(0, "compact --table shop.events --partition dt=2026-01-01 --dry-run");
        dirty();
        String id =
                dredge(0, "compact --table shop.sales --detach --json --options " + CRAWL)
                        .json()
                        .get("operation_id")
                        .asText();
        dredge(4, "compact --all");
        dredge(3, "watch " + id + " --wait 100ms");
        assertThat(dredge(0, "pause " + id).out()).contains("PAUSED");
        dredge(0, "set " + id + " rate=unlimited");
        dredge(0, "resume " + id);
        dredge(0, "watch " + id);
        for (String command : List.of("list", "get " + id, "buckets " + id, "report " + id)) {
            assertThat(dredge(0, command).out()).as(command).contains("SUCCEEDED");
        }
        dredge(0, "cancel " + id);
        assertReclaimed();
        return id;
    }

    private Cli dredge(int exitCode, String command) throws Exception {
        return Cli.start(clients, cluster, command.split(" ")).exitsWith(exitCode);
    }

    private FlinkSql useFlink() throws Exception {
        FlinkSql flink = cluster.startFlinkWithCatalog(Flink.V1_20, clients);
        dirty();
        String start = "CALL sys.compact_kv(`table` => 'shop.sales', `options` => '%s')";
        String id = flink.singleRow(String.format(start, CRAWL)).get("operation_id");
        for (String call :
                List.of(
                        "pause_compaction('%s')",
                        "set_compaction('%s', 'rate=unlimited')", "resume_compaction('%s')")) {
            assertThat(flink.singleRow("CALL sys." + String.format(call, id))).containsValue(id);
        }
        operations.awaitSuccess(id);
        for (String call :
                List.of(
                        "get_compaction('%s')",
                        "cancel_compaction('%s')",
                        "list_compactions()",
                        "list_compaction_buckets('%s')",
                        "report_compaction('%s')")) {
            assertThat(flink.execute("CALL sys." + String.format(call, id)).toString())
                    .contains("SUCCEEDED");
        }
        assertThat(flink.singleRow("CALL sys.inspect_kv(`table` => 'shop.sales')"))
                .containsEntry("tombstones", "0");
        assertThat(flink.execute("CALL sys.list_compaction_servers()")).hasSize(2);
        Map<String, String> row = flink.singleRow("CALL sys.compact('shop', 'sales', 'optimize')");
        operations.awaitSuccess(row.get("operation_id"));
        assertReclaimed();
        return flink;
    }

    private void useJava() throws Exception {
        dirty();
        String classPath =
                Stream.concat(
                                Stream.of(clients.file("dredge-client.jar").toString()),
                                Stream.of(System.getProperty("java.class.path").split(":"))
                                        .filter(it -> it.matches(".*/(fluss-client|slf4j-api)/.*")))
                        .collect(Collectors.joining(File.pathSeparator));
        Process run =
                new ProcessBuilder(
                                ProcessHandle.current().info().command().orElseThrow(),
                                "-cp",
                                classPath,
                                Checkout.ROOT.resolve("tests/release/EveryCall.java").toString(),
                                cluster.bootstrapServers())
                        .redirectErrorStream(true)
                        .start();
        String output = new String(run.getInputStream().readAllBytes(), UTF_8);
        assertThat(run.waitFor()).as(output).isZero();
        assertThat(output).contains("READY", "sales", "PAUSED", "SUCCEEDED");
        assertReclaimed();
    }

    private void dirty() throws Exception {
        table.upsert(IntStream.range(0, 10_000).filter(id -> id % 50 == 0), 1);
        table.delete(IntStream.range(0, 10_000).filter(id -> id % 50 == 0));
    }

    private void assertReclaimed() throws Exception {
        assertThat(table.wrongRows()).isEmpty();
        assertThat(table.awaitSnapshots()).hasSize(2).allMatch(it -> it.tombstones() == 0);
    }
}
