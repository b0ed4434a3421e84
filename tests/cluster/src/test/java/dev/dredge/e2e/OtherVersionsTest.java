package dev.dredge.e2e;

import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static dev.dredge.e2e.Records.bodyOf;
import static dev.dredge.e2e.Records.withBody;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import dev.dredge.ServerInfo;
import dev.dredge.harness.Checkout;
import dev.dredge.harness.SampleTable;
import dev.dredge.harness.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The requests of the first release's clients, and the records of a release to come. */
class OtherVersionsTest extends SharedClusterTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Path MESSAGES =
            Checkout.ROOT.resolve("native/control/tests/fixtures/revision-1/messages.jsonl");

    private static SampleTable table;

    @BeforeAll
    static void createTable() throws Exception {
        table = newTable("shop", "orders", 4);
    }

    @Test
    void anOldClientsRequestsAreAnsweredWithEveryOldField() throws Exception {
        table.upsert(IntStream.range(0, 20_000), 0);
        String id = "";
        for (String line : Files.readAllLines(MESSAGES)) {
            JsonNode message = JSON.readTree(line);
            String command = message.at("/request/command").asText();
            if (List.of("hello", "survey").contains(command)) {
                continue;
            }
            String request =
                    message.get("request")
                            .toString()
                            .replaceAll("\"id\":\"[^\"]*\"", "\"id\":\"" + id + "\"");

            JsonNode reply = JSON.readTree(operations.send(request).get());

            JsonNode old = message.get("reply");
            assertThat(reply.at("/error/code"))
                    .as("%s: %s", request, reply)
                    .isEqualTo(old.at("/error/code"));
            assertHasFields(reply, old);
            if (command.equals("compact") && reply.has("result")) {
                id = reply.at("/result/operation_id").asText();
                operations.awaitHeldByRate(id);
            }
        }
    }

    /** A bucket's figures are there only once it has got far enough. */
    private static void assertHasFields(JsonNode reply, JsonNode old) {
        if (old.isArray() && !old.isEmpty() && !reply.isEmpty() && !old.get(0).has("bucket")) {
            assertHasFields(reply.get(0), old.get(0));
        }
        old.fields()
                .forEachRemaining(
                        field -> {
                            assertThat(reply.has(field.getKey()))
                                    .as("%s in %s", field.getKey(), reply)
                                    .isTrue();
                            assertHasFields(reply.get(field.getKey()), field.getValue());
                        });
    }

    @Test
    void aRecordWithAnUnknownValueIsLeftAloneAndNamed() throws Exception {
        table.upsert(IntStream.range(0, 400), 1);
        CompactionRequest request = CompactionRequest.table(table.path(), RECLAIM);
        String id = admin.compact(request.withOptions(Operations.CRAWL)).get();
        admin.pauseCompaction(id).get();
        operations.awaitStatus(id, CompactionStatus.PAUSED);
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        String node = "/fluss/dredge/operations/" + id;
        byte[] known = zooKeeper.getData(node, false, null);
        byte[] newer = withBody(bodyOf(known).toString().replace("RECLAIM", "ERASE"));
        try {
            zooKeeper.setData(node, newer, -1);

            ServerInfo coordinator =
                    Wait.until(
                            "the coordinator says why it stands still",
                            () -> admin.listCompactionServers().get().get(0),
                            server -> server.getStatus().equals("DISABLED"));
            assertThat(coordinator.getReason().orElseThrow()).contains("A newer server wrote", id);
            assertThat(coordinator.getProtocolRevision()).contains(4);
            assertThat(failureOf(admin.getCompaction(id)))
                    .hasMessageContainingAll("UNKNOWN_FORMAT", "A newer server wrote", "ERASE");
            assertThat(failureOf(admin.compact(request)).getCode()).isEqualTo("OPERATION_ACTIVE");
            assertThat(zooKeeper.getData(node, false, null)).isEqualTo(newer);
        } finally {
            zooKeeper.setData(node, known, -1);
            zooKeeper.close();
        }

        admin.setCompaction(id, "rate=unlimited").get();
        admin.resumeCompaction(id).get();
        operations.awaitSuccess(id);
    }

    @Test
    void aServerOfRevisionOneGetsNoAutoIncrementBucket() throws Exception {
        CompactionRequest reclaim = new IdTable(cluster, TablePath.of("shop", "ids"), 6).reclaim();
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        String node = "/fluss/dredge/servers/1";
        byte[] current = zooKeeper.getData(node, false, null);
        ObjectNode old = bodyOf(current).put("revision", 1);
        String id;
        try {
            zooKeeper.setData(node, withBody(old.toString()), -1);

            id = admin.compact(reclaim).get();
            operations.awaitEnd(id);
        } finally {
            zooKeeper.setData(node, current, -1);
            zooKeeper.close();
        }
        assertThat(admin.listCompactionBuckets(id).get())
                .filteredOn(bucket -> bucket.getError().isPresent())
                .hasSize(6 / cluster.tabletServers().size())
                .allSatisfy(
                        bucket ->
                                assertThat(bucket.getError().orElseThrow().getMessage())
                                        .contains("server 1, runs an older Dredge"));
        operations.run(reclaim);
    }

    @Test
    void selectorsAndSchedulesAreRefusedBesideAnOlderServer() throws Exception {
        CompactionRequest plain = CompactionRequest.table(table.path(), RECLAIM);
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        String node = "/fluss/dredge/servers/1";
        byte[] current = zooKeeper.getData(node, false, null);
        try {
            zooKeeper.setData(node, withBody(bodyOf(current).put("revision", 3).toString()), -1);

            assertThat(
                            List.of(
                                    failureOf(admin.compact(plain.withOptions("min-gain=1%"))),
                                    failureOf(
                                            admin.compact(
                                                    CompactionRequest.tables("shop.o*", RECLAIM))),
                                    failureOf(admin.scheduleCompaction("once", plain))))
                    .allMatch(it -> it.getMessage().contains("a newer Dredge on server 1."));
            assertThat(admin.compact(plain).get()).isNotEmpty();
        } finally {
            zooKeeper.setData(node, current, -1);
            zooKeeper.close();
        }
    }

    @Test
    void anOlderServerIsNamedInTheRefusalToEraseAndInTheVerdict() throws Exception {
        table.upsert(IntStream.range(0, 400), 2);
        CompactionRequest erase =
                CompactionRequest.table(table.path(), RECLAIM).withOptions("erase=true");
        String id = admin.compact(erase).get();
        operations.awaitSuccess(id);
        ZooKeeper zooKeeper = new ZooKeeper(cluster.zooKeeper().address(), 30_000, event -> {});
        String node = "/fluss/dredge/servers/1";
        byte[] current = zooKeeper.getData(node, false, null);
        try {
            zooKeeper.setData(node, withBody(bodyOf(current).put("revision", 2).toString()), -1);

            assertThat(failureOf(admin.compact(erase)))
                    .hasMessageContainingAll("UNSUPPORTED", "a newer Dredge on server 1.");
            assertThat(admin.reportCompaction(id).get().toString())
                    .contains("Verdict: NOT_PROVED", "Server 1 runs a Dredge that is too old");
            assertThat(admin.inspect(erase).get().get(0).getUnusedFolders()).isEmpty();
        } finally {
            zooKeeper.setData(node, current, -1);
            zooKeeper.close();
        }
    }
}
