//! What clients are told of a server.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::api::{Revision, ServerId};

/// One Fluss server, and whether Dredge can work on it.
#[derive(Clone, Debug, Serialize)]
pub struct ServerInfo {
    /// COORDINATOR or TABLET_SERVER.
    pub server_type: &'static str,
    /// A TabletServer's id. Absent for the coordinator.
    pub server_id: Option<ServerId>,
    /// The host and port of its internal listener.
    pub address: String,
    /// READY, MISSING or DISABLED.
    #[doc(alias = "status")]
    pub server_status: Readiness,
    /// Why it is not ready.
    pub reason: Option<String>,
    /// The version of Dredge there. Absent if Dredge is missing or could not start.
    pub dredge_version: Option<String>,
    /// Equal on TabletServers whose layout is equal.
    pub layout_fingerprint: Option<String>,
    /// How a TabletServer's RocksDB writes files: Bloom filter, compression and dynamic levels. The
    /// index, the format version and the compaction style follow, where they differ from Fluss
    /// 0.9.1's defaults.
    pub layout: Option<String>,
    /// [What the server understands](storage.md#servers-of-different-versions). A higher revision
    /// knows all that a lower one does.
    pub protocol_revision: Option<Revision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Readiness {
    Ready,
    Missing,
    Disabled,
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A server's answer to `Hello`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: String,
    pub layout: String,
    pub is_ready: bool,
    /// Why it is not ready, unless it waits for ZooKeeper.
    pub obstacle: Option<String>,
    /// Servers of revision 1 do not say so here.
    pub revision: Option<Revision>,
}
