//! The SQL procedures. `./dev generate` makes their Flink classes and the manual's table from this.
//! Each class calls the method of its name in `Calls.java`.

pub struct Procedure {
    /// In the database `sys`.
    pub name: &'static str,
    pub arguments: &'static [Argument],
    pub columns: Columns,
    pub help: &'static str,
}

pub enum Argument {
    /// The fields of [`super::Arguments`], each optional.
    Request,
    Text(&'static str),
    OptionalText(&'static str),
    /// Optional, and false by default.
    Flag(&'static str),
}

/// The reply whose fields a procedure gives.
#[derive(Debug)]
pub enum Columns {
    CompactionInfo,
    BucketInfo,
    ServerInfo,
    TableInspection,
    ScheduleInfo,
    OverviewRow,
    /// Text, and the verdict.
    Report,
}

const ID: Argument = Argument::Text("operation_id");

pub const PROCEDURES: &[Procedure] = &[
    Procedure {
        name: "compact_kv",
        arguments: &[Argument::Request, Argument::Flag("wait")],
        columns: Columns::CompactionInfo,
        help: "Starts an operation.",
    },
    Procedure {
        name: "get_compaction",
        arguments: &[ID],
        columns: Columns::CompactionInfo,
        help: "Shows an operation.",
    },
    Procedure {
        name: "list_compactions",
        arguments: &[],
        columns: Columns::CompactionInfo,
        help: "Shows the operations that the cluster keeps, newest first.",
    },
    Procedure {
        name: "list_compaction_buckets",
        arguments: &[ID],
        columns: Columns::BucketInfo,
        help: "Shows each bucket of an operation.",
    },
    Procedure {
        name: "pause_compaction",
        arguments: &[ID],
        columns: Columns::CompactionInfo,
        help: "Stops at the next step, and saves the work so far.",
    },
    Procedure {
        name: "resume_compaction",
        arguments: &[ID],
        columns: Columns::CompactionInfo,
        help: "Goes on after a pause.",
    },
    Procedure {
        name: "set_compaction",
        arguments: &[ID, Argument::Text("options")],
        columns: Columns::CompactionInfo,
        help: "Changes the rate: `'rate=10mb'` or `'rate=unlimited'`.",
    },
    Procedure {
        name: "cancel_compaction",
        arguments: &[ID, Argument::Flag("abandon")],
        columns: Columns::CompactionInfo,
        help: "Asks an operation to stop. `true` also gives up work that does not.",
    },
    Procedure {
        name: "report_compaction",
        arguments: &[ID, Argument::OptionalText("format")],
        columns: Columns::Report,
        help: "Shows what was removed, what the servers and remote storage still hold, and the \
               verdict. It gives a row for each line of `'text'`, or one row of `'json'`.",
    },
    Procedure {
        name: "inspect_kv",
        arguments: &[Argument::Request],
        columns: Columns::TableInspection,
        help: "Ranks tables, the most worthwhile first.",
    },
    Procedure {
        name: "list_compaction_servers",
        arguments: &[],
        columns: Columns::ServerInfo,
        help: "Shows whether Dredge is ready on each server.",
    },
    Procedure {
        name: "schedule_compaction",
        arguments: &[Argument::Text("name"), Argument::Request],
        columns: Columns::ScheduleInfo,
        help: "Adds a [schedule](schedules.md).",
    },
    Procedure {
        name: "list_compaction_schedules",
        arguments: &[],
        columns: Columns::ScheduleInfo,
        help: "Shows the schedules, by name.",
    },
    Procedure {
        name: "drop_compaction_schedule",
        arguments: &[Argument::Text("name")],
        columns: Columns::ScheduleInfo,
        help: "Removes a schedule, and cancels its operation. It gives the schedule as it was.",
    },
    Procedure {
        name: "compaction_overview",
        arguments: &[],
        columns: Columns::OverviewRow,
        help: "Shows the servers, the active operation, the schedules and the recent failures.",
    },
];
