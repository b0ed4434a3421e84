//! `dredge cluster`: passes on what was typed, and shows what a Fluss server answers.

mod arguments;
mod connection;
mod login;
mod old_servers;
mod option_flags;
mod pages;
mod report;
#[rustfmt::skip]
mod rows;
mod schedules;
mod session;
mod views;
mod watch;

use dredge_control::api::{Arguments, Command};
use dredge_core::Result;
use serde_json::json;

use crate::exit::Exit;
use crate::terminal::Terminal;
use arguments::{ClusterCommand, Compact, ScheduleCommand, wait_limit};
use connection::ClusterClient;
use rows::ServerInfoRow;
use session::Session;

pub use arguments::Cluster;

pub fn run(cluster: Cluster, terminal: &Terminal) -> Result<Exit> {
    let connection = ClusterClient::new(login::config(
        cluster.bootstrap_server.as_deref(),
        cluster.config.as_deref(),
    )?)?;
    let session = Session { connection, terminal };
    match cluster.action {
        ClusterCommand::Status => {
            session.show(&session.connection.call(&Command::Overview)?, schedules::overview)
        }
        ClusterCommand::Schedule(command) => session.schedule(command),
        ClusterCommand::Servers => session.servers(),
        ClusterCommand::Inspect { selection, flags } => {
            selection.require_scope()?;
            session.inspect(selection.arguments(&flags.pairs()?))
        }
        ClusterCommand::Compact(compact) => session.compact(*compact),
        ClusterCommand::List => {
            session.show(&session.connection.call(&Command::List)?, views::operations)
        }
        ClusterCommand::Get { id } => session.operation(&Command::Get { id: Some(id) }),
        ClusterCommand::Buckets { id } => session.buckets(&id),
        ClusterCommand::Watch { id, wait } => {
            session.watch(&Command::Get { id: Some(id) }, wait_limit(wait.as_deref())?)
        }
        ClusterCommand::Pause { id, wait } => session.pause(id, wait_limit(wait.as_deref())?),
        ClusterCommand::Resume { id } => session.operation(&Command::Resume { id: Some(id) }),
        ClusterCommand::Set { id, options } => {
            session.operation(&Command::Set { id: Some(id), options: Some(options) })
        }
        ClusterCommand::Cancel { id, abandon } => {
            session.operation(&Command::Cancel { id: Some(id), abandon })
        }
        ClusterCommand::Report { id, require } => {
            session.report(&id, require.as_deref().map(str::parse).transpose()?)
        }
    }
}

impl Session<'_> {
    fn operation(&self, command: &Command) -> Result<Exit> {
        self.show(&self.connection.call(command)?, views::operation)
    }

    fn schedule(&self, command: ScheduleCommand) -> Result<Exit> {
        let (command, view): (_, fn(&_) -> _) = match command {
            ScheduleCommand::Add(new) => (new.command()?, schedules::one),
            ScheduleCommand::List => (Command::Schedules, schedules::list),
            ScheduleCommand::Drop { name } => {
                (Command::DropSchedule { name: Some(name) }, schedules::dropped)
            }
        };
        self.show(&self.connection.call(&command)?, view)
    }

    fn servers(&self) -> Result<Exit> {
        let reply = self.connection.call(&Command::Servers)?;
        self.show(&reply, views::servers)?;
        let mut servers = views::items(&reply, "servers").map(ServerInfoRow);
        let are_ready = servers.all(|server| server.server_status() == Some("READY"))
            && views::has_tablet_server(&reply);
        Ok(if are_ready { Exit::Done } else { Exit::Failed })
    }

    fn inspect(&self, arguments: Arguments) -> Result<Exit> {
        self.show(&self.connection.call(&Command::Inspect(arguments))?, views::tables)
    }

    fn compact(&self, compact: Compact) -> Result<Exit> {
        let mut arguments = compact.arguments()?;
        let limit = wait_limit(compact.wait.as_deref())?;
        if compact.dry_run {
            // An inspection without a mode would follow its own advice instead.
            if arguments.continues()?.is_none() {
                arguments.mode = Some(arguments.mode()?.unwrap_or_default().to_string());
            }
            return self.inspect(arguments);
        }
        // Retries repeat the token, so that a lost reply cannot start a second operation.
        arguments.token = uuid::Uuid::new_v4().to_string();
        let start = Command::Compact(arguments);
        if compact.detach { self.operation(&start) } else { self.watch(&start, limit) }
    }

    fn buckets(&self, id: &str) -> Result<Exit> {
        let all = pages::all(|offset, _| {
            self.connection.call(&Command::Buckets { id: Some(id.to_owned()), offset })
        })?;
        self.show(&json!({ "buckets": all["buckets"] }), views::buckets)
    }
}
