package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.flink.table.procedures.Procedure;

/** A SQL procedure. It passes the user's text on as it is: the server reads and checks it. */
abstract class AdminProcedure implements Procedure {
    static final Map<String, Function<CompactionAdmin, Procedure>> BY_NAME =
            Map.ofEntries(
                    Map.entry("sys.compact_kv", Starting.CompactKv::new),
                    Map.entry("sys.compact", Starting.Compact::new),
                    Map.entry("sys.get_compaction", Reading.GetCompaction::new),
                    Map.entry("sys.list_compactions", Reading.ListCompactions::new),
                    Map.entry("sys.list_compaction_buckets", Reading.ListCompactionBuckets::new),
                    Map.entry("sys.list_compaction_servers", Reading.ListCompactionServers::new),
                    Map.entry("sys.inspect_kv", Reading.InspectKv::new),
                    Map.entry("sys.report_compaction", Reading.ReportCompaction::new),
                    Map.entry("sys.pause_compaction", Steering.PauseCompaction::new),
                    Map.entry("sys.resume_compaction", Steering.ResumeCompaction::new),
                    Map.entry("sys.set_compaction", Steering.SetCompaction::new),
                    Map.entry("sys.cancel_compaction", Steering.CancelCompaction::new));

    final CompactionAdmin admin;

    AdminProcedure(CompactionAdmin admin) {
        this.admin = admin;
    }

    static <T> T await(CompletableFuture<T> call) throws Exception {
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

    /** SQL's NULL names no operation, and the server says so as for any other wrong id. */
    static String orEmpty(String text) {
        return text == null ? "" : text;
    }
}
