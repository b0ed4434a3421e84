package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;

/** The procedures that start an operation. */
public final class Starting {
    private Starting() {}

    /** Flink allows named and optional arguments only on a class with a single call method. */
    public static final class CompactKv extends AdminProcedure {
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
                    admin,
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
    public static final class Compact extends AdminProcedure {
        Compact(CompactionAdmin admin) {
            super(admin);
        }

        public Row[] call(ProcedureContext context, String type) throws Exception {
            return start(type);
        }

        public Row[] call(ProcedureContext context, String database, String type) throws Exception {
            return start(type, database);
        }

        public Row[] call(ProcedureContext context, String database, String table, String type)
                throws Exception {
            return start(type, database, table);
        }

        public Row[] call(
                ProcedureContext context,
                String database,
                String table,
                String partition,
                String type)
                throws Exception {
            return start(type, database, table, partition);
        }

        /** A NULL is sent as text that is refused. Left out, it would widen the scope. */
        private Row[] start(String type, String... scope) throws Exception {
            String[] names = new String[3];
            for (int i = 0; i < scope.length; i++) {
                names[i] = orEmpty(scope[i]);
            }
            return submit(
                    admin,
                    CompactionRequest.fromText(
                            type == null ? "NULL" : type, names[0], names[1], names[2]),
                    false);
        }
    }

    private static Row[] submit(CompactionAdmin admin, CompactionRequest request, boolean wait)
            throws Exception {
        String id = AdminProcedure.await(admin.compact(request));
        return Rows.operation(
                AdminProcedure.await(wait ? admin.awaitCompaction(id) : admin.getCompaction(id)));
    }
}
