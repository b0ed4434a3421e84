package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionInfo;
import dev.dredge.CompactionRequest;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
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
        switch (format == null ? "text" : format.strip().toLowerCase(Locale.ROOT)) {
            case "text":
                String text = await(admin.reportCompaction(id)).toString();
                return text.lines().map(line -> Row.of(line)).toArray(Row[]::new);
            case "json":
                return new Row[] {Row.of(await(admin.reportCompaction(id)).toJson())};
            default:
                throw new IllegalArgumentException(
                        "INVALID_ARGUMENT: The format of a report is 'text' or 'json'.");
        }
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
