package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import dev.dredge.OperationReport;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** What each procedure does. The user's text goes on as it is: the server reads and checks it. */
final class Calls {
    private final CompactionAdmin admin;

    Calls(CompactionAdmin admin) {
        this.admin = admin;
    }

    static CompactionRequest request(
            String mode, String database, String table, String partition, String options) {
        return CompactionRequest.fromText(mode, database, table, partition).withOptions(options);
    }

    /** SQL's NULL names nothing, and the server says so as for any other wrong name. */
    static String orEmpty(String text) {
        return text == null ? "" : text;
    }

    Row[] compactKv(CompactionRequest request, boolean wait) throws Exception {
        String id = await(admin.compact(request));
        return operation(wait ? admin.awaitCompaction(id) : admin.getCompaction(id));
    }

    Row[] getCompaction(String id) throws Exception {
        return operation(admin.getCompaction(id));
    }

    Row[] listCompactions() throws Exception {
        return await(admin.listCompactions()).stream().map(Rows::of).toArray(Row[]::new);
    }

    Row[] listCompactionBuckets(String id) throws Exception {
        return await(admin.listCompactionBuckets(id)).stream().map(Rows::of).toArray(Row[]::new);
    }

    Row[] listCompactionServers() throws Exception {
        return await(admin.listCompactionServers()).stream().map(Rows::of).toArray(Row[]::new);
    }

    Row[] inspectKv(CompactionRequest request) throws Exception {
        return await(admin.inspect(request)).stream().map(Rows::of).toArray(Row[]::new);
    }

    Row[] pauseCompaction(String id) throws Exception {
        return operation(admin.pauseCompaction(id));
    }

    Row[] resumeCompaction(String id) throws Exception {
        return operation(admin.resumeCompaction(id));
    }

    Row[] setCompaction(String id, String options) throws Exception {
        return operation(admin.setCompaction(id, options));
    }

    Row[] cancelCompaction(String id, boolean abandon) throws Exception {
        return operation(abandon ? admin.abandonCompaction(id) : admin.cancelCompaction(id));
    }

    Row[] reportCompaction(String id, String format) throws Exception {
        String chosen = format == null ? "text" : format.strip().toLowerCase(Locale.ROOT);
        if (!chosen.equals("text") && !chosen.equals("json")) {
            throw new IllegalArgumentException(
                    "INVALID_ARGUMENT: The format of a report is 'text' or 'json'.");
        }
        OperationReport report = await(admin.reportCompaction(id));
        Stream<String> lines =
                chosen.equals("json") ? Stream.of(report.toJson()) : report.toString().lines();
        return lines.map(line -> Row.of(line, report.getVerdict().name())).toArray(Row[]::new);
    }

    Row[] scheduleCompaction(String name, CompactionRequest request) throws Exception {
        return new Row[] {Rows.of(await(admin.scheduleCompaction(name, request)))};
    }

    Row[] listCompactionSchedules() throws Exception {
        return await(admin.listCompactionSchedules()).stream().map(Rows::of).toArray(Row[]::new);
    }

    Row[] dropCompactionSchedule(String name) throws Exception {
        return new Row[] {Rows.of(await(admin.dropCompactionSchedule(name)))};
    }

    Row[] compactionOverview() throws Exception {
        return await(admin.getCompactionOverview()).stream().map(Rows::of).toArray(Row[]::new);
    }

    private static Row[] operation(CompletableFuture<CompactionInfo> call) throws Exception {
        return new Row[] {Rows.of(await(call))};
    }

    private static <T> T await(CompletableFuture<T> call) throws Exception {
        try {
            return call.get();
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof CompactionException
                    ? (CompactionException) failure.getCause()
                    : failure;
        } finally {
            // Flink interrupts a statement that the user gives up on. The operation goes on.
            call.cancel(true);
        }
    }
}
