package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/**
 * The spelling of Fluss's own proposal: {@code compact([database, [table, [partition,]]] type)}.
 */
@ProcedureHint(output = @DataTypeHint(Rows.COMPACTION_INFO))
public final class PositionalCompact implements Procedure {
    private final Calls calls;

    PositionalCompact(CompactionAdmin admin) {
        calls = new Calls(admin);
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
            ProcedureContext context, String database, String table, String partition, String type)
            throws Exception {
        return start(type, database, table, partition);
    }

    /** A NULL is sent as text that is refused. Left out, it would widen the scope. */
    private Row[] start(String type, String... scope) throws Exception {
        String[] names = new String[3];
        for (int i = 0; i < scope.length; i++) {
            names[i] = Calls.orEmpty(scope[i]);
        }
        String mode = type == null ? "NULL" : type;
        return calls.compactKv(Calls.request(mode, names[0], names[1], names[2], null), false);
    }
}
