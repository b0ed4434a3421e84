package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ScheduleInfo;
import dev.dredge.ServerInfo;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.FlussServer;
import dev.dredge.harness.LocalCluster;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Security;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.fluss.client.Connection;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.security.acl.AccessControlEntry;
import org.apache.fluss.security.acl.AccessControlEntryFilter;
import org.apache.fluss.security.acl.AclBinding;
import org.apache.fluss.security.acl.AclBindingFilter;
import org.apache.fluss.security.acl.FlussPrincipal;
import org.apache.fluss.security.acl.OperationType;
import org.apache.fluss.security.acl.PermissionType;
import org.apache.fluss.security.acl.Resource;
import org.apache.fluss.security.acl.ResourceFilter;
import org.apache.fluss.utils.IOUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fluss with SASL and ACLs, on a ZooKeeper that accepts only TLS clients who log in. */
class SecurityTest {
    private static final TablePath ORDERS = TablePath.of("shop", "orders");
    private static final TablePath SALARIES = TablePath.of("staff", "salaries");
    private static final CompactionRequest COMPACT_ORDERS =
            CompactionRequest.table(ORDERS, RECLAIM);
    private static final Map<String, Connection> CONNECTIONS = new HashMap<>();

    private static LocalCluster cluster;
    private static Operations operations;
    private static SampleTable orders;

    @BeforeAll
    static void start() throws Exception {
        cluster = new LocalCluster("secure", 1).withSmallFiles();
        Security.apply(
                cluster, List.of(Security.SUPER_USER, "owner", "reader", "stranger", "planner"));
        cluster.start();
        operations = new Operations(cluster);
        orders = new SampleTable(cluster, ORDERS, 1);
        new SampleTable(cluster, SALARIES, 1);
        grant("reader", OperationType.DESCRIBE, Resource.table(ORDERS));
        grant("owner", OperationType.ALTER, Resource.database("shop"));
        // Grants reach a TabletServer in order, a moment later.
        Wait.until(
                "the grants apply",
                () -> connection("owner").getAdmin().listDatabases().get().contains("shop"));
    }

    @AfterEach
    void cancel() throws Exception {
        operations.cancelActive();
    }

    @AfterAll
    static void stop() throws Exception {
        try (LocalCluster closing = cluster) {
            CONNECTIONS.values().forEach(IOUtils::closeQuietly);
            for (FlussServer server : closing.flussServers()) {
                assertThat(server.log().lines().filter(line -> line.contains("dredge.server")))
                        .isNotEmpty()
                        .noneMatch(line -> line.contains(Security.SECRET));
            }
        }
    }

    @Test
    void alterOnTheScopeAllowsSubmittingAndIsRecorded() throws Exception {
        for (CompactionRequest request :
                List.of(COMPACT_ORDERS, CompactionRequest.database("shop", RECLAIM))) {
            String id = as("owner").compact(request).get();
            operations.awaitSuccess(id);
            assertThat(as("owner").getCompaction(id).get().getSubmitter()).contains("owner");
        }
    }

    @Test
    void aScheduleRunsWithItsCreatorsRightsAsTheyAreNow() throws Exception {
        CompactionRequest both = CompactionRequest.tables("shop.orders, staff.salaries", RECLAIM);
        assertDenied(as("owner").scheduleCompaction("both", both), "ALTER");
        Resource table = Resource.table(ORDERS);
        AclBindingFilter filter =
                new AclBindingFilter(
                        ResourceFilter.ANY,
                        new AccessControlEntryFilter(
                                new FlussPrincipal("planner", "User"),
                                null,
                                OperationType.ANY,
                                PermissionType.ANY));
        grant("planner", OperationType.ALTER, table);
        CompactionRequest often = COMPACT_ORDERS.withOptions("every=1s");
        Wait.until(
                "the grant applies",
                () ->
                        as("planner")
                                .scheduleCompaction("often", often)
                                .handle((it, no) -> no == null)
                                .get());
        try {
            operations.awaitSchedule(
                    "often", "succeeds", it -> it.getLastSuccessTime().isPresent());
            assertThat(as("reader").listCompactionSchedules().get()).hasSize(1);
            assertThat(as("stranger").listCompactionSchedules().get()).isEmpty();
            assertThat(as("stranger").getCompactionOverview().get())
                    .allMatch(row -> row.getKind().equals("SERVER"));
            assertDenied(as("reader").dropCompactionSchedule("often"), "ALTER");

            cluster.admin().dropAcls(List.of(filter)).all().get();
            long rounds =
                    operations.awaitSchedule("often", "fails", ScheduleInfo::isFailing).getRounds();
            assertThat(operations.schedule("often").getLastResult().orElseThrow())
                    .contains("NOT_AUTHORIZED", "'planner' has lost ALTER");

            grant("planner", OperationType.ALTER, table);
            operations.awaitSchedule("often", "goes on", it -> it.getRounds() > rounds);
        } finally {
            operations.dropSchedules();
        }
    }

    @Test
    void withoutAlterNothingStartsAndNothingIsRevealed() throws Exception {
        List<String> before = operations.ids();

        assertDenied(as("reader").compact(COMPACT_ORDERS), "'reader' needs ALTER");
        assertDenied(as("owner").compact(CompactionRequest.cluster(RECLAIM)), "ALTER");
        assertDenied(as("owner").compact(CompactionRequest.table(SALARIES, RECLAIM)), "ALTER");
        TablePath missing = TablePath.of("staff", "missing");
        assertDenied(as("owner").compact(CompactionRequest.table(missing, RECLAIM)), "ALTER");

        assertThat(operations.ids()).isEqualTo(before);
    }

    @Test
    void readingNeedsDescribeAndCancellingNeedsAlter() throws Exception {
        String hidden =
                cluster.compactions().compact(CompactionRequest.table(SALARIES, RECLAIM)).get();
        operations.awaitSuccess(hidden);
        operations.loadDeep(orders, 5000);
        String id = as("owner").compact(COMPACT_ORDERS.withOptions(Operations.CRAWL)).get();
        operations.awaitHeldByRate(id);

        assertThat(as("reader").listCompactionBuckets(id).get()).hasSize(1);
        assertThat(as("reader").listCompactions().get())
                .extracting(CompactionInfo::getOperationId)
                .contains(id)
                .doesNotContain(hidden);
        assertThat(as("stranger").listCompactions().get()).isEmpty();
        assertDenied(as("reader").getCompaction(hidden), "DESCRIBE");
        assertDenied(as("stranger").listCompactionBuckets(id), "DESCRIBE");
        assertDenied(as("reader").cancelCompaction(id), "ALTER");
        assertDenied(as("reader").abandonCompaction(id), "ALTER");
        assertDenied(as("reader").pauseCompaction(id), "ALTER");
        assertDenied(as("reader").resumeCompaction(id), "ALTER");
        assertDenied(as("reader").setCompaction(id, "rate=1gb"), "ALTER");
        assertDenied(as("reader").reportCompaction(hidden), "DESCRIBE");
        assertDenied(as("owner").compact(CompactionRequest.continuing(hidden)), "ALTER");
        assertThat(as("reader").getCompaction(id).get().getStatus())
                .isEqualTo(CompactionStatus.RUNNING);

        as("owner").cancelCompaction(id).get();
        assertThat(operations.awaitEnd(id).getStatus()).isEqualTo(CompactionStatus.CANCELLED);
    }

    @Test
    void inspectingNeedsDescribeThoughTheServersAskEachOtherWithEveryRight() throws Exception {
        assertThat(as("reader").inspect(COMPACT_ORDERS).get())
                .singleElement()
                .matches(table -> table.getUnseenBuckets() == 0);
        assertDenied(as("reader").inspect(CompactionRequest.cluster(RECLAIM)), "DESCRIBE");
        assertThat(as("stranger").listCompactionServers().get())
                .hasSize(2)
                .allMatch(ServerInfo::isReady);

        for (String forPeers :
                List.of(
                        "'survey','buckets':[[1,null,0]],'disk_budget':1,'patience_ms':1",
                        "'find_unused_folders'",
                        "'find_copies','buckets':[[[1,null,0],5]]",
                        "'clear_copies','server':0,'lane':0")) {
            String request = ("{'version':1,'command':" + forPeers + "}").replace('\'', '"');
            String name =
                    "$dredge:."
                            + Base64.getUrlEncoder()
                                    .withoutPadding()
                                    .encodeToString(request.getBytes(UTF_8));
            assertThat(
                            connection("reader")
                                    .getAdmin()
                                    .getDatabaseInfo(name)
                                    .get()
                                    .getDatabaseDescriptor()
                                    .getComment()
                                    .orElseThrow())
                    .contains("NOT_AUTHORIZED");
        }
    }

    @Test
    void theCommandLogsInFromAFileOrFromTheEnvironment(@TempDir Path folder) throws Exception {
        String server = cluster.coordinator().address();
        StringBuilder text = new StringBuilder("\uFEFFbootstrap.servers = " + server + " \r\n");
        Security.login("owner")
                .forEach((key, value) -> text.append(" " + key + " = " + value + " \r\n"));
        String file = Files.writeString(folder.resolve("client settings"), text).toString();
        Cli owner =
                new Cli(Map.of(), "--config", file, "compact", "--table", "shop.orders", "--json");
        assertThat(owner.exitsWith(0).json().get("submitter").asText()).isEqualTo("owner");

        for (String password : List.of("reader" + Security.SECRET, "wrong" + Security.SECRET)) {
            Map<String, String> login =
                    Map.of("DREDGE_SASL_USERNAME", "reader", "DREDGE_SASL_PASSWORD", password);
            assertThat(
                            new Cli(login, "--bootstrap-server", server, "compact", "--all")
                                    .exitsWith(1)
                                    .err())
                    .contains(
                            password.startsWith("wrong")
                                    ? "refused the login"
                                    : "'reader' needs ALTER")
                    .doesNotContain(Security.SECRET);
        }
        assertThat(new Cli(Map.of(), "--bootstrap-server", server, "list").exitsWith(1).err())
                .contains("refused the login");
    }

    @Test
    void flinkActsAsTheCatalogsUser() throws Exception {
        FlinkSql flink = cluster.startFlink(Flink.V1_20);
        for (String user : List.of("owner", "reader")) {
            String login =
                    Security.login(user).entrySet().stream()
                            .map(
                                    option ->
                                            ", '"
                                                    + option.getKey()
                                                    + "' = '"
                                                    + option.getValue()
                                                    + "'")
                            .collect(Collectors.joining());
            flink.execute(
                    String.format(
                            "CREATE CATALOG as_%s WITH ('type' = 'fluss-dredge',"
                                    + " 'bootstrap.servers' = '%s'%s)",
                            user, cluster.bootstrapServers(), login));
        }
        String call = ".sys.compact_kv(`table` => 'shop.orders', `wait` => true)";

        assertThatThrownBy(() -> flink.execute("CALL as_reader" + call))
                .hasMessageContaining("'reader' needs ALTER");
        Map<String, String> row = flink.singleRow("CALL as_owner" + call);
        assertThat(row)
                .containsEntry("compaction_status", "SUCCEEDED")
                .containsEntry("submitter", "owner");
        assertThat(
                        flink.singleRow(
                                "CALL as_reader.sys.get_compaction('"
                                        + row.get("operation_id")
                                        + "')"))
                .containsEntry("succeeded", "1");
    }

    private static void assertDenied(CompletableFuture<?> call, String words) {
        CompactionException failure = failureOf(call);
        assertThat(failure.getCode()).isEqualTo("NOT_AUTHORIZED");
        assertThat(failure).hasMessageContaining(words).hasMessageNotContaining("salaries");
    }

    private static void grant(String user, OperationType right, Resource resource)
            throws Exception {
        AccessControlEntry entry =
                new AccessControlEntry(
                        new FlussPrincipal(user, "User"), "*", right, PermissionType.ALLOW);
        cluster.admin().createAcls(List.of(new AclBinding(resource, entry))).all().get();
    }

    private static CompactionAdmin as(String user) {
        return CompactionAdmin.of(connection(user));
    }

    private static Connection connection(String user) {
        return CONNECTIONS.computeIfAbsent(user, name -> cluster.connect(Security.login(name)));
    }
}
