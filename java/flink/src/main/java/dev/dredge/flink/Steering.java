package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;

/** The procedures that change an active operation. */
public final class Steering {
    private Steering() {}

    public static final class PauseCompaction extends AdminProcedure {
        PauseCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id) throws Exception {
            return Rows.operation(await(admin.pauseCompaction(orEmpty(id))));
        }
    }

    public static final class ResumeCompaction extends AdminProcedure {
        ResumeCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id) throws Exception {
            return Rows.operation(await(admin.resumeCompaction(orEmpty(id))));
        }
    }

    public static final class SetCompaction extends AdminProcedure {
        SetCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                    @ArgumentHint(name = "options", type = @DataTypeHint("STRING"))
                },
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id, String options) throws Exception {
            return Rows.operation(await(admin.setCompaction(orEmpty(id), orEmpty(options))));
        }
    }

    public static final class CancelCompaction extends AdminProcedure {
        CancelCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                    @ArgumentHint(
                            name = "abandon",
                            type = @DataTypeHint("BOOLEAN"),
                            isOptional = true)
                },
                output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context, String id, Boolean abandon) throws Exception {
            return Rows.operation(
                    await(
                            Boolean.TRUE.equals(abandon)
                                    ? admin.abandonCompaction(orEmpty(id))
                                    : admin.cancelCompaction(orEmpty(id))));
        }
    }
}
