package dev.dredge.e2e;

import static dev.dredge.CompactionMode.MIGRATE;
import static dev.dredge.CompactionMode.RECLAIM;
import static dev.dredge.e2e.Operations.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dredge.BucketInfo;
import dev.dredge.CompactionException;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.metadata.DatabaseDescriptor;
import org.apache.fluss.metadata.PartitionSpec;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.BinaryString;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.types.DataTypes;
import org.junit.jupiter.api.Test;

/** What a refusal or a failure advises is followed here, word for word, and must work. */
class RemedyTest extends SharedClusterTest {
    private static final String ODD_KEY = "größe, a=b";

    @Test
    void aTableThatExceedsTheDiskBudgetFailsAloneAndRunsWithTheAdvisedOne() throws Exception {
        operations.loadDeep(newTable("budget", "a_large", 8), 8 * 1000);
        newTable("budget", "b_small", 4).upsert(IntStream.range(0, 20), 0);
        CompactionRequest request = CompactionRequest.database("budget", RECLAIM);

        String id = admin.compact(request.withOptions("disk-budget=32kb")).get();

        String error = operations.awaitEnd(id).getFirstError().orElseThrow().getMessage();
        for (BucketInfo bucket : admin.listCompactionBuckets(id).get()) {
            assertThat(bucket.getError().map(CompactionException::getCode).orElse("none"))
                    .isEqualTo(
                            bucket.getTableName().equals("a_large")
                                    ? "DISK_BUDGET_TOO_SMALL"
                                    : "none");
        }
        String budget = found("Raise it to at least (\\w+)", error);
        assertThat(
                        operations.run(
                                CompactionRequest.continuing(id)
                                        .withOptions("disk-budget=" + budget)))
                .hasSize(8);
    }

    @Test
    void continuingWorksWhenAllThatWasLeftIsDropped() throws Exception {
        TablePath path = partitioned("dropped", "dt", "a", "b");
        String id = startSlowly(CompactionRequest.table(path, RECLAIM));
        for (String value : List.of("a", "b")) {
            cluster.admin()
                    .dropPartition(path, new PartitionSpec(Map.of("dt", value)), false)
                    .get();
        }
        assertThat(operations.awaitEnd(id).getStatus()).isEqualTo(CompactionStatus.FAILED);

        String advice =
                found(
                        "dredge cluster (compact --continue \\S+)",
                        Cli.start(cluster, "get", id).exitsWith(0).out());
        assertThat(Cli.start(cluster, advice.split(" ")).exitsWith(0).out()).contains("SUCCEEDED");
        cluster.admin().dropTable(path, false).get();
        Cli.start(cluster, advice.split(" ")).exitsWith(0);
    }

    @Test
    void anOperationThatHasEndedIsContinuedAsTheRefusalToResumeItSays() throws Exception {
        String id = startSlowly(CompactionRequest.table(partitioned("ended", "dt", "a"), RECLAIM));
        CompactionRequest other = CompactionRequest.database("ended", MIGRATE);
        String active =
                found("Operation (\\S+) is active", failureOf(admin.compact(other)).getMessage());
        admin.cancelCompaction(active).get();
        operations.awaitEnd(id);

        String options = Operations.quotedIn(failureOf(admin.resumeCompaction(id)).getMessage());
        operations.run(CompactionRequest.fromText(null, null, null, null).withOptions(options));
        operations.run(other);
    }

    @Test
    void aRequestIdCanHoldAnyTextAndRepeatsOnlyItsOwnRequest() throws Exception {
        TablePath path = partitioned("named", ODD_KEY, "a", "b");
        String[] words = {
            "compact",
            "--table",
            "named.events",
            "--partition",
            "a",
            "--request-id",
            "night 1, retry",
            "--json"
        };
        String id = Cli.start(cluster, words).exitsWith(0).json().get("operation_id").asText();
        String options = "request-id='night 1, retry'";
        CompactionRequest same =
                CompactionRequest.partition(path, new PartitionSpec(Map.of(ODD_KEY, "a")), RECLAIM)
                        .withOptions(options);
        assertThat(admin.compact(same).get()).isEqualTo(id);

        assertThat(
                        failureOf(
                                admin.compact(
                                        CompactionRequest.partition(path, "dt=a", MIGRATE)
                                                .withOptions(options))))
                .hasMessageContaining("no partition key 'dt'");
        assertThat(
                        failureOf(
                                admin.compact(
                                        CompactionRequest.partition(path, "b", RECLAIM)
                                                .withOptions(options))))
                .hasMessageContaining("a request-id of its own");
        assertThat(failureOf(admin.compact(same.withOptions("request-id=\ud83d"))))
                .hasMessageContaining("half of a surrogate pair");

        cluster.admin().dropTable(path, false).get();
        assertThat(admin.compact(same).get()).isEqualTo(id);
    }

    /** The rate lets one step through on each server, and there are more buckets than that. */
    private static String startSlowly(CompactionRequest request) throws Exception {
        String id = admin.compact(request.withOptions("rate=1b")).get();
        operations.awaitHeldByRate(id);
        return id;
    }

    private static TablePath partitioned(String database, String key, String... values)
            throws Exception {
        TablePath path = TablePath.of(database, "events");
        Schema schema =
                Schema.newBuilder()
                        .column("id", DataTypes.INT())
                        .column(key, DataTypes.STRING())
                        .primaryKey("id", key)
                        .build();
        cluster.admin().createDatabase(database, DatabaseDescriptor.EMPTY, false).get();
        cluster.admin()
                .createTable(
                        path,
                        TableDescriptor.builder()
                                .schema(schema)
                                .partitionedBy(key)
                                .distributedBy(4)
                                .build(),
                        false)
                .get();
        UpsertWriter writer = cluster.connection().getTable(path).newUpsert().createWriter();
        for (String value : values) {
            cluster.admin()
                    .createPartition(path, new PartitionSpec(Map.of(key, value)), false)
                    .get();
            for (int id = 0; id < 100; id++) {
                writer.upsert(GenericRow.of(id, BinaryString.fromString(value)));
            }
        }
        writer.flush();
        return path;
    }

    private static String found(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        assertThat(matcher.find()).as("%s in %s", pattern, text).isTrue();
        return matcher.group(1);
    }
}
