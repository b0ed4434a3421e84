//! Which servers run Dredge, and whether they agree on a file layout.

use std::collections::{BTreeMap, BTreeSet};

use dredge_core::lsm::{Compression, Filter, Index, LsmSettings};
use dredge_core::{Error, ErrorCode, Result, quoted};
use itertools::Itertools;

use crate::api::{Greeting, Readiness, Revision, ServerId, ServerInfo};
use crate::records::{ServerRegistration, Target};

const NOT_CONNECTED: &str = "Dredge waits for ZooKeeper. See the server's log.";
pub const HOW_TO_INSTALL: &str =
    "Put dredge-fluss.jar in lib/, add 'dredge' to metrics.reporters in server.yaml, and restart.";

/// All the options that decide a file's layout. Servers of every revision compare this text, so the
/// first three are spelt as revision 1 did, and the rest appear only where Fluss 0.9.1 differs.
pub fn describe_layout(settings: &LsmSettings) -> String {
    const USUAL_FORMAT_VERSION: u32 = 5;
    let name = |compression: &Compression| match compression {
        Compression::None => "NO".to_owned(),
        other => format!("{other:?}").to_uppercase(),
    };
    let layout = settings.layout;
    let compression = match settings.compression_per_level.as_slice() {
        [] => name(&layout.compression),
        levels => levels.iter().map(name).join(","),
    };
    let words = [
        Some(format!("bloom-filter={}", layout.filter != Filter::None)),
        Some(format!("compression={compression}")),
        Some(format!("dynamic-levels={}", settings.dynamic_levels)),
        (layout.index != Index::Binary).then(|| format!("index={:?}", layout.index).to_lowercase()),
        (layout.filter == Filter::Partitioned).then(|| "filter=partitioned".to_owned()),
        (layout.format_version != USUAL_FORMAT_VERSION)
            .then(|| format!("format-version={}", layout.format_version)),
        settings.bottommost_compression.map(|c| format!("bottommost-compression={}", name(&c))),
        settings.is_universal.then(|| "compaction-style=universal".to_owned()),
    ];
    words.into_iter().flatten().join(" ")
}

impl ServerInfo {
    /// `answer` is `None` inside if the server has no Dredge to answer, and an error of the code
    /// `NotInstalled` if Dredge is off there.
    pub fn new(
        server_id: Option<ServerId>,
        address: String,
        answer: Result<Option<Greeting>>,
    ) -> Self {
        let (server_status, reason) = match &answer {
            Ok(Some(greeting)) if greeting.is_ready => (Readiness::Ready, None),
            Ok(Some(greeting)) => {
                (Readiness::Disabled, Some(greeting.obstacle.as_deref().unwrap_or(NOT_CONNECTED)))
            }
            Ok(None) => (Readiness::Missing, Some(HOW_TO_INSTALL)),
            Err(error) if error.code == ErrorCode::NotInstalled => {
                (Readiness::Disabled, Some(error.message.as_str()))
            }
            Err(error) => (Readiness::Missing, Some(error.message.as_str())),
        };
        let reason = reason.map(str::to_owned);
        let greeting = answer.ok().flatten();
        // The coordinator writes no files.
        let layout = greeting
            .as_ref()
            .filter(|_| server_id.is_some())
            .map(|greeting| greeting.layout.clone());
        Self {
            server_type: if server_id.is_some() { "TABLET_SERVER" } else { "COORDINATOR" },
            server_id,
            address,
            server_status,
            reason,
            protocol_revision: greeting
                .as_ref()
                .map(|greeting| greeting.revision.unwrap_or(Revision::AUTOMATIC_OPERATIONS)),
            dredge_version: greeting.map(|greeting| greeting.version),
            layout_fingerprint: layout
                .as_ref()
                .map(|layout| format!("{:08x}", crc32fast::hash(layout.as_bytes()))),
            layout,
        }
    }

    /// No operation runs without a coordinator, so its absence must show.
    pub fn with_coordinator(mut servers: Vec<Self>) -> Vec<Self> {
        if servers.iter().all(|server| server.server_id.is_some()) {
            let absent = Error::unavailable("No CoordinatorServer is up. Start one.");
            servers.insert(0, Self::new(None, String::new(), Err(absent)));
        }
        servers
    }
}

/// The TabletServers that Fluss knows to be up, each with its registration if it runs Dredge.
pub struct LiveServers(pub BTreeMap<ServerId, Option<ServerRegistration>>);

impl LiveServers {
    pub fn is_complete(&self) -> bool {
        self.0.values().all(Option::is_some)
    }

    pub fn understands(&self, server: ServerId, revision: Revision) -> bool {
        let registration = self.0.get(&server).and_then(Option::as_ref);
        registration.is_some_and(|registration| registration.revision >= revision)
    }

    pub fn all_understand(&self, revision: Revision) -> bool {
        !self.0.is_empty() && self.0.keys().all(|server| self.understands(*server, revision))
    }

    /// Refuses a `feature` while a server that runs Dredge lacks its revision.
    pub fn require(
        &self,
        feature: &str,
        revision: Revision,
        coordinator: Option<Revision>,
    ) -> Result<()> {
        let is_old = |found: Option<Revision>| found.is_some_and(|found| found < revision);
        let servers = self.0.iter().filter(|(_, it)| is_old(it.as_ref().map(|it| it.revision)));
        let old = (is_old(coordinator).then(|| "the coordinator".to_owned()).into_iter())
            .chain(servers.map(|(id, _)| format!("server {id}")))
            .join(", ");
        if old.is_empty() {
            return Ok(());
        }
        Err(Error::unsupported(format!(
            "{feature} needs a newer Dredge on {old}. Upgrade Dredge there, then try again."
        )))
    }

    pub fn check_up(&self, servers: &BTreeSet<ServerId>) -> Result<()> {
        match servers.iter().find(|id| !self.0.contains_key(id)) {
            None => Ok(()),
            Some(id) => Err(Error::new(
                ErrorCode::ScopeNotFound,
                format!("server {id} is not up. Those that are: {}.", self.0.keys().join(", ")),
            )),
        }
    }

    /// A leader that is down is no reason to refuse: Fluss is about to choose another.
    pub fn check_leader(&self, target: &Target, leader: ServerId) -> Result<()> {
        if self.0.get(&leader) != Some(&None) {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::ServerNotReady,
            format!(
                "Server {leader} leads {target}, and Dredge is not ready there. \
                 list_compaction_servers, or 'dredge cluster servers', says why."
            ),
        ))
    }

    /// Any server can become any bucket's leader, so all of them must agree.
    pub fn common_layout(&self) -> Result<Option<String>> {
        let mut servers = BTreeMap::<&str, Vec<ServerId>>::new();
        for (id, registration) in
            self.0.iter().filter_map(|(id, registration)| Some((*id, registration.as_ref()?)))
        {
            servers.entry(&registration.layout).or_default().push(id);
        }
        if servers.len() <= 1 {
            return Ok(servers.into_keys().next().map(str::to_owned));
        }
        let mut groups = servers.iter().map(|(layout, ids)| {
            format!("{} on server {}", quoted(layout), ids.iter().take(10).join(", "))
        });
        Err(Error::new(
            ErrorCode::LayoutsDiffer,
            format!(
                "MIGRATE needs one layout. Give all servers the same kv.rocksdb.* settings, and \
                 restart those that have not been. They now write {}.",
                groups.join("; ")
            ),
        ))
    }
}
