package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import dev.dredge.CompactionRequest;
import java.util.Locale;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;

/** The procedures that change nothing. */
public final class Reading {
    private Reading() {}

    public static final class GetCompaction extends AdminProcedure {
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

    public static final class ListCompactions extends AdminProcedure {
        ListCompactions(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(output = @DataTypeHint(Rows.OPERATION))
        public Row[] call(ProcedureContext context) throws Exception {
            return Rows.operations(await(admin.listCompactions()));
        }
    }

    public static final class ListCompactionBuckets extends AdminProcedure {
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

    public static final class ListCompactionServers extends AdminProcedure {
        ListCompactionServers(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(output = @DataTypeHint(Rows.SERVER))
        public Row[] call(ProcedureContext context) throws Exception {
            return Rows.servers(await(admin.listCompactionServers()));
        }
    }

    public static final class InspectKv extends AdminProcedure {
        InspectKv(CompactionAdmin admin) {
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
                            isOptional = true)
                },
                output = @DataTypeHint(Rows.TABLE))
        public Row[] call(
                ProcedureContext context,
                String mode,
                String database,
                String table,
                String partition,
                String options)
                throws Exception {
            CompactionRequest request =
                    CompactionRequest.fromText(mode, database, table, partition);
            return Rows.tables(await(admin.inspect(request.withOptions(options))));
        }
    }

    public static final class ReportCompaction extends AdminProcedure {
        ReportCompaction(CompactionAdmin admin) {
            super(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING")),
                    @ArgumentHint(
                            name = "format",
                            type = @DataTypeHint("STRING"),
                            isOptional = true)
                },
                output = @DataTypeHint(Rows.REPORT))
        public Row[] call(ProcedureContext context, String id, String format) throws Exception {
            switch (format == null ? "text" : format.strip().toLowerCase(Locale.ROOT)) {
                case "text":
                    return Rows.lines(await(admin.reportCompaction(orEmpty(id))).toString());
                case "json":
                    return new Row[] {Row.of(await(admin.reportCompaction(orEmpty(id))).toJson())};
                default:
                    throw new IllegalArgumentException(
                            "INVALID_ARGUMENT: The format of a report is 'text' or 'json'.");
            }
        }
    }
}
