//! The words of `dredge cluster`. The server checks their values.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use dredge_control::api::{Arguments, Command};
use dredge_core::units::parse_duration;
use dredge_core::{Error, Result};

use super::option_flags::{CompactFlags, InspectFlags, ScheduleFlags};

const EXAMPLES: &str = "\
Examples:
  export DREDGE_BOOTSTRAP_SERVER=localhost:9123
  dredge cluster status
  dredge cluster inspect --all
  dredge cluster compact --table shop.orders --rate 50mb

Login: give --config, or set DREDGE_SASL_USERNAME and DREDGE_SASL_PASSWORD.";

const COMPACT_EXAMPLES: &str = "\
Examples:
  dredge cluster compact --table shop.orders --erase
  dredge cluster compact --all --mode migrate --stop-at '06:00 Europe/Berlin' --detach
  dredge cluster compact --continue ID --stop-at '06:00 Europe/Berlin'";

const SCHEDULE_EXAMPLES: &str = "\
Examples:
  dredge cluster schedule add nightly --all --every 1d --window '22:00-06:00 UTC' --min-gain 20%
  dredge cluster schedule add migration --all --mode migrate --window '22:00-06:00 UTC'";

const SET_EXAMPLES: &str = "\
Examples:
  dredge cluster set ID rate=10mb
  dredge cluster set ID rate=unlimited";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Cluster {
    /// One or more of the cluster's servers, separated by commas
    #[arg(
        long,
        global = true,
        value_name = "HOST:PORT",
        env = "DREDGE_BOOTSTRAP_SERVER",
        visible_alias = "bootstrap-servers",
        display_order = 90
    )]
    pub bootstrap_server: Option<String>,
    /// A Fluss client properties file, for bootstrap.servers and the client.security settings
    #[arg(long, global = true, value_name = "FILE", env = "DREDGE_CONFIG", display_order = 91)]
    pub config: Option<PathBuf>,
    #[command(subcommand)]
    pub action: ClusterCommand,
}

#[derive(Subcommand)]
pub enum ClusterCommand {
    /// Show the servers, the active operation, the schedules and the recent failures
    Status,
    /// Show whether Dredge is ready on every server; exits 1 if not
    Servers,
    /// Rank tables by what a compaction would gain, and change nothing
    #[command(after_help = "Example:\n  dredge cluster inspect --database shop")]
    Inspect {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        flags: InspectFlags,
    },
    /// Start an operation, and wait for its end
    #[command(after_help = COMPACT_EXAMPLES)]
    Compact(Box<Compact>),
    /// Have the cluster start operations by itself
    #[command(subcommand)]
    Schedule(ScheduleCommand),
    /// List the operations that the cluster keeps, newest first
    List,
    /// Show an operation
    Get { id: String },
    /// Show each bucket of an operation
    Buckets { id: String },
    /// Follow an operation until it ends
    Watch {
        id: String,
        /// Stop waiting after this time, and exit 3. The operation goes on
        #[arg(long, value_name = "DURATION")]
        wait: Option<String>,
    },
    /// Stop at the next step, and wait until the work so far is saved
    Pause {
        id: String,
        /// Stop waiting after this time, and exit 3. The pause stays requested
        #[arg(long, value_name = "DURATION")]
        wait: Option<String>,
    },
    /// Go on after a pause
    Resume { id: String },
    /// Change the rate of an active operation
    #[command(after_help = SET_EXAMPLES)]
    Set { id: String, options: String },
    /// Ask an operation to stop
    Cancel {
        id: String,
        /// Also give up the work of a server that does not stop
        #[arg(long)]
        abandon: bool,
    },
    /// Show what an operation removed, what the cluster still holds, and the verdict
    Report {
        id: String,
        /// Exit 1 if the verdict is weaker than this: ERASED or STATE_ERASED
        #[arg(long, value_name = "VERDICT")]
        require: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum ScheduleCommand {
    /// Add a schedule. Adding the same one again changes nothing
    #[command(after_help = SCHEDULE_EXAMPLES)]
    Add(Box<NewSchedule>),
    /// List the schedules
    List,
    /// Remove a schedule, and cancel its operation
    Drop { name: String },
}

#[derive(Args)]
pub struct NewSchedule {
    name: String,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    flags: ScheduleFlags,
    /// Options as in SQL, such as 'every=1d,min-gain=20%'
    #[arg(long)]
    options: Option<String>,
}

#[derive(Args)]
pub struct Selection {
    /// Every primary-key table in the cluster
    #[arg(long, conflicts_with_all = ["database", "table"])]
    all: bool,
    /// Every primary-key table in a database
    #[arg(long)]
    database: Option<String>,
    /// Tables, as DATABASE.TABLE, where * stands for any text. Repeatable
    #[arg(long)]
    table: Vec<String>,
    /// Tables to leave out, in the same form. Repeatable
    #[arg(long, value_name = "TABLE")]
    exclude: Vec<String>,
    /// Conditions on partitions, such as dt=2026-01-01 or 'dt older than 7 days, region = eu'
    #[arg(long)]
    partition: Option<String>,
    /// optimize, reclaim or migrate [compact's default: reclaim; inspect's: as advised]
    #[arg(long)]
    mode: Option<String>,
}

#[derive(Args)]
pub struct Compact {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    flags: CompactFlags,
    /// Options as in SQL, such as 'rate=50mb,timeout=4h'
    #[arg(long)]
    options: Option<String>,
    /// Show the estimates, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Return once the operation is accepted
    #[arg(long, conflicts_with = "wait")]
    pub detach: bool,
    /// Stop waiting after this time, and exit 3. The operation goes on
    #[arg(long, value_name = "DURATION")]
    pub wait: Option<String>,
}

impl Selection {
    /// `options` are `name=value` pairs.
    pub fn arguments(&self, options: &[String]) -> Arguments {
        let excluded = self.exclude.iter().flat_map(|list| list.split(','));
        let excluded = excluded.map(|table| format!("!{}", table.trim().trim_start_matches('!')));
        let tables: Vec<String> = self.table.iter().cloned().chain(excluded).collect();
        // In SQL, '*' alone means that no table is given.
        let is_all = self.all || self.database.is_none() && self.table == ["*"];
        Arguments {
            token: String::new(),
            mode: self.mode.clone(),
            database: if is_all { Some("*".to_owned()) } else { self.database.clone() },
            table: (!tables.is_empty()).then(|| tables.join(",")),
            partition: self.partition.clone(),
            options: Some(options.join(",")),
        }
    }

    fn is_empty(&self) -> bool {
        !self.all && self.database.is_none() && self.table.is_empty()
    }

    /// The server's own refusal speaks of SQL's arguments.
    pub fn require_scope(&self) -> Result<()> {
        if self.is_empty() {
            return Err(Error::invalid(
                "No scope was given. Add --table DATABASE.TABLE, --database NAME or --all.",
            ));
        }
        Ok(())
    }
}

impl Compact {
    pub fn arguments(&self) -> Result<Arguments> {
        let mut options = Vec::from_iter(self.options.clone());
        options.extend(self.flags.pairs()?);
        let arguments = self.selection.arguments(&options);
        if self.selection.is_empty() && arguments.continues()?.is_none() {
            self.selection.require_scope()?;
        }
        Ok(arguments)
    }
}

impl NewSchedule {
    pub fn command(self) -> Result<Command> {
        self.selection.require_scope()?;
        let options = [Vec::from_iter(self.options), self.flags.pairs()?].concat();
        let Arguments { mode, database, table, partition, options, .. } =
            self.selection.arguments(&options);
        Ok(Command::Schedule { name: Some(self.name), mode, database, table, partition, options })
    }
}

pub fn wait_limit(text: Option<&str>) -> Result<Duration> {
    text.map_or(Ok(Duration::MAX), |text| parse_duration("--wait", text))
}
