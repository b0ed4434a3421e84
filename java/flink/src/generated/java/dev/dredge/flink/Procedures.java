// Generated from native/control/src/api by ./dev generate. Do not edit.
package dev.dredge.flink;

import dev.dredge.CompactionAdmin;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** Flink allows named and optional arguments only on a class with a single call method. */
public final class Procedures {
    static final Map<String, Function<CompactionAdmin, Procedure>> BY_NAME =
            Map.ofEntries(
                    Map.entry("sys.compact", PositionalCompact::new),
                    Map.entry("sys.compact_kv", CompactKv::new),
                    Map.entry("sys.get_compaction", GetCompaction::new),
                    Map.entry("sys.list_compactions", ListCompactions::new),
                    Map.entry("sys.list_compaction_buckets", ListCompactionBuckets::new),
                    Map.entry("sys.pause_compaction", PauseCompaction::new),
                    Map.entry("sys.resume_compaction", ResumeCompaction::new),
                    Map.entry("sys.set_compaction", SetCompaction::new),
                    Map.entry("sys.cancel_compaction", CancelCompaction::new),
                    Map.entry("sys.report_compaction", ReportCompaction::new),
                    Map.entry("sys.inspect_kv", InspectKv::new),
                    Map.entry("sys.list_compaction_servers", ListCompactionServers::new),
                    Map.entry("sys.schedule_compaction", ScheduleCompaction::new),
                    Map.entry("sys.list_compaction_schedules", ListCompactionSchedules::new),
                    Map.entry("sys.drop_compaction_schedule", DropCompactionSchedule::new),
                    Map.entry("sys.compaction_overview", CompactionOverview::new));

    private Procedures() {}

    public static final class CompactKv implements Procedure {
        private final Calls calls;

        CompactKv(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "mode", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "database", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "partition", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "options", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "wait", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String mode, String database, String table, String partition, String options, Boolean wait) throws Exception {
            return calls.compactKv(Calls.request(mode, database, table, partition, options), Boolean.TRUE.equals(wait));
        }
    }

    public static final class GetCompaction implements Procedure {
        private final Calls calls;

        GetCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String operationId) throws Exception {
            return calls.getCompaction(Calls.orEmpty(operationId));
        }
    }

    public static final class ListCompactions implements Procedure {
        private final Calls calls;

        ListCompactions(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context) throws Exception {
            return calls.listCompactions();
        }
    }

    public static final class ListCompactionBuckets implements Procedure {
        private final Calls calls;

        ListCompactionBuckets(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.BUCKET_INFO))
        public Row[] call(ProcedureContext context, String operationId) throws Exception {
            return calls.listCompactionBuckets(Calls.orEmpty(operationId));
        }
    }

    public static final class PauseCompaction implements Procedure {
        private final Calls calls;

        PauseCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String operationId) throws Exception {
            return calls.pauseCompaction(Calls.orEmpty(operationId));
        }
    }

    public static final class ResumeCompaction implements Procedure {
        private final Calls calls;

        ResumeCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String operationId) throws Exception {
            return calls.resumeCompaction(Calls.orEmpty(operationId));
        }
    }

    public static final class SetCompaction implements Procedure {
        private final Calls calls;

        SetCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                    @ArgumentHint(name = "options", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String operationId, String options) throws Exception {
            return calls.setCompaction(Calls.orEmpty(operationId), Calls.orEmpty(options));
        }
    }

    public static final class CancelCompaction implements Procedure {
        private final Calls calls;

        CancelCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                    @ArgumentHint(name = "abandon", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                },
                output = @DataTypeHint(Rows.COMPACTION_INFO))
        public Row[] call(ProcedureContext context, String operationId, Boolean abandon) throws Exception {
            return calls.cancelCompaction(Calls.orEmpty(operationId), Boolean.TRUE.equals(abandon));
        }
    }

    public static final class ReportCompaction implements Procedure {
        private final Calls calls;

        ReportCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "operation_id", type = @DataTypeHint("STRING"), isOptional = false),
                    @ArgumentHint(name = "format", type = @DataTypeHint("STRING"), isOptional = true),
                },
                output = @DataTypeHint(Rows.REPORT))
        public Row[] call(ProcedureContext context, String operationId, String format) throws Exception {
            return calls.reportCompaction(Calls.orEmpty(operationId), format);
        }
    }

    public static final class InspectKv implements Procedure {
        private final Calls calls;

        InspectKv(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "mode", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "database", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "partition", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "options", type = @DataTypeHint("STRING"), isOptional = true),
                },
                output = @DataTypeHint(Rows.TABLE_INSPECTION))
        public Row[] call(ProcedureContext context, String mode, String database, String table, String partition, String options) throws Exception {
            return calls.inspectKv(Calls.request(mode, database, table, partition, options));
        }
    }

    public static final class ListCompactionServers implements Procedure {
        private final Calls calls;

        ListCompactionServers(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                output = @DataTypeHint(Rows.SERVER_INFO))
        public Row[] call(ProcedureContext context) throws Exception {
            return calls.listCompactionServers();
        }
    }

    public static final class ScheduleCompaction implements Procedure {
        private final Calls calls;

        ScheduleCompaction(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "name", type = @DataTypeHint("STRING"), isOptional = false),
                    @ArgumentHint(name = "mode", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "database", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "table", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "partition", type = @DataTypeHint("STRING"), isOptional = true),
                    @ArgumentHint(name = "options", type = @DataTypeHint("STRING"), isOptional = true),
                },
                output = @DataTypeHint(Rows.SCHEDULE_INFO))
        public Row[] call(ProcedureContext context, String name, String mode, String database, String table, String partition, String options) throws Exception {
            return calls.scheduleCompaction(Calls.orEmpty(name), Calls.request(mode, database, table, partition, options));
        }
    }

    public static final class ListCompactionSchedules implements Procedure {
        private final Calls calls;

        ListCompactionSchedules(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                output = @DataTypeHint(Rows.SCHEDULE_INFO))
        public Row[] call(ProcedureContext context) throws Exception {
            return calls.listCompactionSchedules();
        }
    }

    public static final class DropCompactionSchedule implements Procedure {
        private final Calls calls;

        DropCompactionSchedule(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                argument = {
                    @ArgumentHint(name = "name", type = @DataTypeHint("STRING"), isOptional = false),
                },
                output = @DataTypeHint(Rows.SCHEDULE_INFO))
        public Row[] call(ProcedureContext context, String name) throws Exception {
            return calls.dropCompactionSchedule(Calls.orEmpty(name));
        }
    }

    public static final class CompactionOverview implements Procedure {
        private final Calls calls;

        CompactionOverview(CompactionAdmin admin) {
            calls = new Calls(admin);
        }

        @ProcedureHint(
                output = @DataTypeHint(Rows.OVERVIEW_ROW))
        public Row[] call(ProcedureContext context) throws Exception {
            return calls.compactionOverview();
        }
    }
}
