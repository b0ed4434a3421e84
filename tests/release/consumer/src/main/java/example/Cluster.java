package example;

import static example.Checks.check;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionMode;
import dev.dredge.CompactionRequest;
import dev.dredge.CompactionStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.fluss.client.Connection;
import org.apache.fluss.client.ConnectionFactory;
import org.apache.fluss.client.lookup.LookupResult;
import org.apache.fluss.client.lookup.Lookuper;
import org.apache.fluss.client.table.writer.UpsertWriter;
import org.apache.fluss.config.Configuration;
import org.apache.fluss.metadata.Schema;
import org.apache.fluss.metadata.TableDescriptor;
import org.apache.fluss.metadata.TablePath;
import org.apache.fluss.row.GenericRow;
import org.apache.fluss.row.InternalRow;
import org.apache.fluss.types.DataTypes;

/**
 * {@code Cluster HOST:PORT TABLE STEP...}, where a step is load, reclaim, check, expect-no-history
 * or expect-no-dredge.
 */
public final class Cluster {
    private static final int ROWS = 4_000;
    private static final int BUCKETS = 2;

    private final Connection connection;
    private final CompactionAdmin compactions;
    private final TablePath path;

    private Cluster(Connection connection, TablePath path) {
        this.connection = connection;
        this.compactions = CompactionAdmin.of(connection);
        this.path = path;
    }

    public static void main(String[] arguments) throws Exception {
        Configuration settings = Configuration.fromMap(Map.of("bootstrap.servers", arguments[0]));
        try (Connection connection = ConnectionFactory.createConnection(settings)) {
            Cluster cluster = new Cluster(connection, TablePath.of("fluss", arguments[1]));
            for (String step : Arrays.asList(arguments).subList(2, arguments.length)) {
                cluster.take(step);
            }
        }
    }

    private void take(String step) throws Exception {
        switch (step) {
            case "load":
                loadAndDeleteHalf();
                break;
            case "reclaim":
                reclaim();
                break;
            case "check":
                checkRows();
                break;
            case "expect-no-history":
                check(compactions.listCompactions().get().isEmpty(), "Operations are still kept.");
                break;
            case "expect-no-dredge":
                expectNoDredge();
                break;
            default:
                throw new IllegalArgumentException("Unknown step " + step);
        }
    }

    private void loadAndDeleteHalf() throws Exception {
        Schema schema =
                Schema.newBuilder()
                        .column("id", DataTypes.INT())
                        .column("negated", DataTypes.INT())
                        .primaryKey("id")
                        .build();
        TableDescriptor table =
                TableDescriptor.builder().schema(schema).distributedBy(BUCKETS).build();
        connection.getAdmin().createTable(path, table, false).get();
        UpsertWriter writer = connection.getTable(path).newUpsert().createWriter();
        for (int id = 0; id < ROWS; id++) {
            writer.upsert(GenericRow.of(id, -id));
        }
        for (int id = 1; id < ROWS; id += 2) {
            writer.delete(GenericRow.of(id, null));
        }
        writer.flush();
    }

    private void reclaim() throws Exception {
        String id =
                compactions.compact(CompactionRequest.table(path, CompactionMode.RECLAIM)).get();
        CompactionInfo ended = compactions.awaitCompaction(id, Duration.ofMinutes(1)).get();
        check(ended.getStatus() == CompactionStatus.SUCCEEDED, "It did not succeed: " + ended);
        System.out.println("Reclaimed " + path + ".");
        // Periodic snapshots are an hour apart, so these are Dredge's.
        var snapshots = connection.getAdmin().getLatestKvSnapshots(path).get();
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            check(snapshots.getSnapshotId(bucket).isPresent(), "No snapshot of bucket " + bucket);
        }
    }

    private void checkRows() throws Exception {
        Lookuper lookuper = connection.getTable(path).newLookup().createLookuper();
        List<CompletableFuture<LookupResult>> found = new ArrayList<>();
        for (int id = 0; id < ROWS; id++) {
            found.add(lookuper.lookup(GenericRow.of(id)));
        }
        for (int id = 0; id < ROWS; id++) {
            InternalRow row = found.get(id).get().getSingletonRow();
            boolean isRight = id % 2 == 0 ? row != null && row.getInt(1) == -id : row == null;
            check(isRight, "Row " + id + " is wrong.");
        }
    }

    private void expectNoDredge() throws InterruptedException {
        String answer = "a list";
        try {
            compactions.listCompactions().get();
        } catch (ExecutionException failure) {
            answer = ((CompactionException) failure.getCause()).getCode();
        }
        check(answer.equals("NOT_INSTALLED"), "Dredge answered with " + answer);
    }
}
