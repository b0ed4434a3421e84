package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionException;
import dev.dredge.CompactionRequest;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** The SQL procedures. They pass the user's text on as it is: the server reads and checks it. */
public final class Procedures {
    static final Map<String, Function<CompactionAdmin, Procedure>> BY_NAME =
            Map.of(
                    "sys.compact_kv", CompactKv::new,
                    "sys.compact", Compact::new,
                    "sys.get_compaction", GetCompaction::new,
                    "sys.list_compactions", ListCompactions::new,
                    "sys.list_compaction_buckets", ListCompactionBuckets::new,
                    "sys.cancel_compaction", CancelCompaction::new);

    private Procedures() {}

    private abstract static class Base implements Procedure {
        final CompactionAdmin admin;

        Base(CompactionAdmin admin) {
            this.admin = admin;
        }

        Row[] submit(CompactionRequest request, boolean wait) throws Exception {
            String id = await(admin.compact(request));
            return Rows.operation(
                    await(wait ? admin.awaitCompaction(id) : admin.getCompaction(id)));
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

    /** Flink allows named and optional arguments only on a class with a single call method. */
    public static final class CompactKv extends Base {
        CompactKv(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "mode", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(
                            name = "database",
                            type = @DataTypeHint("STRING"),
                            isOptional = true),
                    @ArgumentHint(
                            name = "table",
                            type = @DataTypeHint("STRING"),
                            isOptional = true),
                    @ArgumentHint(
                            name = "partition",
                            type = @DataTypeHint("STRING"),
                            isOptional = true),
                    @ArgumentHint(
                            name = "options",
                            type = @DataTypeHint("STRING"),
                            isOptional = true),
                    @ArgumentHint(name = "wait", type = @DataTypeHint("BOOLEAN"), isOptional = true)
                },
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(
                ProcedureContext context,
                String mode,
                String database,
                String table,
                String partition,
                String options,
                Boolean wait)
                throws Exception {
            return submit(
                    CompactionRequest.fromText(mode, database, table, partition)
                            .withOptions(options),
                    Boolean.TRUE.equals(wait));
        }
    }

    /**
     * The spelling of Fluss's own proposal: {@code compact([database, [table, [partition,]]]
     * type)}.
     */
    @ProcedureHint(output = @DataTypeHint(Rows.OPERATION))
    public static final class Compact extends Base {
        Compact(CompactionAdmin admin) {
            super(admin);
        }

        public Row[] call(ProcedureContext context, String type) throws Exception {
            return call(context, null, type);
        }

        public Row[] call(ProcedureContext context, String database, String type) throws Exception {
            return call(context, database, null, type);
        }

        public Row[] call(ProcedureContext context, String database, String table, String type)
                throws Exception {
            return call(context, database, table, null, type);
        }

        public Row[] call(
                ProcedureContext context,
                String database,
                String table,
                String partition,
                String type)
                throws Exception {
            return submit(CompactionRequest.fromText(type, database, table, partition), false);
        }
    }

    public static final class GetCompaction extends Base {
        GetCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id) throws Exception {
            return Rows.operation(await(admin.getCompaction(orEmpty(id))));
        }
    }

    public static final class ListCompactions extends Base {
        ListCompactions(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context) throws Exception {
            return Rows.operations(await(admin.listCompactions()));
        }
    }

    public static final class ListCompactionBuckets extends Base {
        ListCompactionBuckets(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                output = @DataTypeHint(Rows.BUCKET))
        public Row[] call(ProcedureContext context, String id) throws Exception {
            return Rows.buckets(await(admin.listCompactionBuckets(orEmpty(id))));
        }
    }

    public static final class CancelCompaction extends Base {
        CancelCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id) throws Exception {
            return Rows.operation(await(admin.cancelCompaction(orEmpty(id))));
        }
    }
}
