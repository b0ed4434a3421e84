package dev.dredge.e2e;

import static dev.dredge.CompactionMode.OPTIMIZE;
import static dev.dredge.e2e.Operations.CRAWL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dredge.CompactionRequest;
import dev.dredge.harness.Flink;
import dev.dredge.harness.FlinkSql;
import dev.dredge.harness.SampleTable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.fluss.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The one dredge-flink.jar, in each Flink version. */
class FlinkCatalogTest extends SharedClusterTest {
    private static final String[] COLUMNS_OF_FLUSS_PROPOSAL =
            ("operation_id compaction_type compaction_status database_name table_name"
                            + " partition_name create_time total pending running succeeded failed"
                            + " cancelled last_progress_time observed_time persisted_time"
                            + " first_error current_executions")
                    .split(" ");

    @ParameterizedTest
    @EnumSource
    void everythingOfFlussCatalogStillWorks(Flink version) throws Exception {
        FlinkSql flink = flink(version);
        TablePath table = TablePath.of("made_in_" + version, "users");

        flink.execute("CREATE DATABASE " + table.getDatabaseName());
        flink.execute(
                "CREATE TABLE " + table + " (id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED)");
        flink.execute("INSERT INTO " + table + " VALUES (1, 'Ada'), (2, 'Grace')");

        assertThat(flink.singleRow("SELECT name FROM " + table + " WHERE id = 2"))
                .containsValue("Grace");
        assertThat(flink.singleRow("CALL sys.get_cluster_configs('kv.snapshot.interval')"))
                .containsValue(SNAPSHOT_INTERVAL.toSeconds() + "s");
        assertThat(flink.execute("SHOW PROCEDURES"))
                .flatExtracting(Map::values)
                .contains("sys.add_acl", "sys.compact_kv", "sys.cancel_compaction")
                .doesNotHaveDuplicates();
        assertThatThrownBy(() -> flink.execute("CREATE DATABASE " + table.getDatabaseName()))
                .hasMessageContaining("DatabaseAlreadyExistException");

        flink.execute("DROP TABLE " + table);
        assertThat(cluster.admin().tableExists(table).get()).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aCallThatWaitsGivesTheEndedOperation(Flink version) throws Exception {
        FlinkSql flink = flink(version);
        SampleTable table = newTable("flink", "wait_" + version, 2);
        table.loadAndDeleteHalf(8000);

        Map<String, String> row =
                flink.singleRow(
                        version.hasNamedArguments()
                                ? "CALL sys.compact_kv(`table` => '"
                                        + table.path()
                                        + "', `wait` => true)"
                                : "CALL sys.compact_kv('reclaim', "
                                        + positional(table)
                                        + ", '', true)");

        assertThat(row)
                .containsEntry("compaction_status", "SUCCEEDED")
                .containsEntry("succeeded", "2");
        assertThat(List.copyOf(row.keySet())).startsWith(COLUMNS_OF_FLUSS_PROPOSAL);
        assertThat(table.latestSnapshots())
                .hasSize(2)
                .allMatch(snapshot -> snapshot.tombstones() == 0);

        String id = row.get("operation_id");
        String reply = admin.getCompaction(id).get().toString();
        assertColumnsMatch(reply, row);
        assertColumnsMatch(reply, flink.singleRow("CALL sys.get_compaction('" + id + "')"));
        assertColumnsMatch(reply, flink.execute("CALL sys.list_compactions()").get(0));
        List<Map<String, String>> buckets =
                flink.execute("CALL sys.list_compaction_buckets('" + id + "')");
        assertThat(buckets).hasSize(2);
        assertColumnsMatch(operations.awaitSuccess(id).get(1).toString(), buckets.get(1));

        assertColumnsMatch(
                admin.listCompactionServers().get().get(1).toString(),
                flink.execute("CALL sys.list_compaction_servers()").get(1));
        table.delete(IntStream.range(0, 2000));
        table.awaitSnapshots();
        assertColumnsMatch(
                admin.inspect(CompactionRequest.table(table.path(), OPTIMIZE))
                        .get()
                        .get(0)
                        .toString(),
                flink.singleRow("CALL sys.inspect_kv('optimize', " + positional(table) + ", '')"));

        assertThat(flink.execute("CALL sys.report_compaction('" + id + "', 'text')"))
                .allMatch(line -> line.get("verdict").equals("NOT_PROVED"))
                .flatExtracting(Map::values)
                .contains("In total: 2 of 2 buckets succeeded", "Not covered:");
        String json =
                flink.singleRow("CALL sys.report_compaction('" + id + "', 'JSON')").get("report");
        assertThat(new ObjectMapper().readTree(json).get("buckets")).hasSize(2);

        String erase =
                "CALL sys.compact_kv('reclaim', " + positional(table) + ", 'erase=true', true)";
        String erasure = flink.singleRow(erase).get("operation_id");
        assertThat(flink.singleRow("CALL sys.report_compaction('" + erasure + "', 'json')"))
                .containsEntry("verdict", "STATE_ERASED");
    }

    /** The database, the table and the partition. */
    private static String positional(SampleTable table) {
        return "'flink', '" + table.path().getTableName() + "', '*'";
    }

    /** The server's JSON has the columns' names, so this finds a value in the wrong column. */
    private static void assertColumnsMatch(String serverJson, Map<String, String> row)
            throws Exception {
        JsonNode reply = new ObjectMapper().readTree(serverJson);
        row.forEach(
                (column, value) -> {
                    JsonNode field = reply.get(column);
                    assertThat(field).as("%s in %s", column, reply).isNotNull();
                    if (field.isNull()) {
                        assertThat(value).as(column).isNull();
                    } else if (column.equals("observed_time")) {
                        assertThat(value).as(column).isNotNull();
                    } else if (column.endsWith("_time")) {
                        assertThat(Instant.parse(value).toEpochMilli())
                                .as(column)
                                .isEqualTo(field.asLong());
                    } else {
                        assertThat(value).as(column).isEqualTo(field.asText());
                    }
                });
    }

    @ParameterizedTest
    @EnumSource
    void aRunningOperationCanBeWatchedAndSteered(Flink version) throws Exception {
        FlinkSql flink = flink(version);
        SampleTable table = newTable("flink", "cancel_" + version, 4);
        operations.loadDeep(table, 8000);
        String id =
                flink.singleRow(
                                "CALL sys.compact_kv('reclaim', "
                                        + positional(table)
                                        + ", '"
                                        + CRAWL
                                        + "', false)")
                        .get("operation_id");
        operations.awaitHeldByRate(id);

        assertThat(
                        flink.singleRow("CALL sys.get_compaction('" + id + "')")
                                .get("current_executions"))
                .containsPattern(
                        table.path() + " bucket \\d on server \\d: WAITING.* \\(.*rate.*\\)");
        assertThatThrownBy(() -> flink.execute("CALL sys.compact('flink', 'optimize')"))
                .hasMessageContainingAll("OPERATION_ACTIVE", id);
        assertThat(flink.singleRow("CALL sys.pause_compaction('" + id + "')"))
                .containsEntry("pause_requested", "true");
        assertThat(
                        flink.singleRow("CALL sys.set_compaction('" + id + "', 'rate=2kb')")
                                .get("options"))
                .startsWith("rate=2kb,");
        assertThat(flink.singleRow("CALL sys.resume_compaction('" + id + "')"))
                .containsEntry("pause_requested", "false");
        assertThat(
                        flink.singleRow("CALL sys.cancel_compaction('" + id + "', false)")
                                .get("compaction_status"))
                .isIn("CANCELLING", "CANCELLED");
        assertThat(operations.awaitEnd(id).getEndReason()).contains("REQUESTED");
    }
}
