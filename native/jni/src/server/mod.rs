//! The Fluss plug-in's side of the bridge. `NativeServer.java` is the other end.

mod fluss;
mod outbox;

use std::sync::Arc;
use std::time::Duration;

use dredge_cluster::{Server, ServerConfig, self_test};
use dredge_core::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::dispatcher::{Dispatch, with_default};

use crate::handles::Handles;
use crate::host::JavaHost;
use crate::live::JavaColumnFamily;
use fluss::{JavaCaller, JavaFluss};
use outbox::Outbox;

static PLUGINS: Handles<Plugin> = Handles::new();

struct Plugin {
    server: Server,
    outbox: Arc<Outbox>,
    /// Set for each call, since several servers can share a process and each has its own log.
    log: Dispatch,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub enum ServerRequest {
    /// The host is a scratch database. Gives the layout for `Open`.
    SelfTest,
    Open(Box<ServerConfig>),
    /// Returns after `Stop`.
    Run {
        id: u64,
    },
    /// Waits a moment for log lines, or for tasks that each need a thread to call `Work`.
    Poll {
        id: u64,
        is_standby: bool,
    },
    Work {
        id: u64,
    },
    /// In place of `Work`, for a task that got no thread. Whoever waits for it then fails.
    DropTask {
        id: u64,
    },
    /// A client's request. The host is its sender.
    Answer {
        id: u64,
        request: String,
        principal: String,
        queued_ms: u64,
    },
    Metrics {
        id: u64,
    },
    Stop {
        id: u64,
    },
    /// After `Run` has returned. Ends `Poll`.
    Close {
        id: u64,
    },
}

pub fn answer(request: ServerRequest, host: &JavaHost) -> Result<Value> {
    match request {
        ServerRequest::SelfTest => {
            let scratch = JavaColumnFamily::new(host, 1)?;
            Ok(json!(self_test(&scratch, &JavaFluss(host))?))
        }
        ServerRequest::Open(config) => {
            let outbox = Arc::new(Outbox::default());
            let log = Dispatch::new(outbox.clone());
            let server = with_default(&log, || Server::new(*config, outbox.clone()))?;
            Ok(json!(PLUGINS.insert(Plugin { server, outbox, log })))
        }
        ServerRequest::Run { id } => with(id, |plugin| plugin.server.run()),
        ServerRequest::Poll { id, is_standby } => with(id, |plugin| {
            plugin.server.set_standby(is_standby);
            plugin.outbox.poll()
        }),
        ServerRequest::Work { id } => {
            with(id, |plugin| plugin.outbox.take_task().map(|task| task(&JavaFluss(host))))
        }
        ServerRequest::DropTask { id } => with(id, |plugin| drop(plugin.outbox.take_task())),
        ServerRequest::Answer { id, request, principal, queued_ms } => {
            let queued = Duration::from_millis(queued_ms);
            with(id, |plugin| {
                plugin.server.answer(&request, queued, &JavaCaller { host, principal })
            })
        }
        ServerRequest::Metrics { id } => with(id, |plugin| plugin.server.snapshot()),
        ServerRequest::Stop { id } => with(id, |plugin| plugin.server.stop()),
        ServerRequest::Close { id } => {
            Ok(json!(PLUGINS.remove(id).map(|plugin| plugin.outbox.close())))
        }
    }
}

fn with<T: serde::Serialize>(id: u64, call: impl FnOnce(&Plugin) -> T) -> Result<Value> {
    let plugin = PLUGINS.get(id)?;
    Ok(json!(with_default(&plugin.log, || call(&plugin))))
}
