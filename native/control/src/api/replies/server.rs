//! What clients are told of a server.

use serde::{Deserialize, Serialize};

use crate::api::{Revision, ServerId};

/// Field names are the public column names.
#[derive(Clone, Debug, Serialize)]
pub struct ServerInfo {
    pub server_type: &'static str,
    /// The coordinator has none.
    pub server_id: Option<ServerId>,
    pub address: String,
    pub server_status: Readiness,
    pub reason: Option<String>,
    pub dredge_version: Option<String>,
    pub layout_fingerprint: Option<String>,
    pub layout: Option<String>,
    pub protocol_revision: Option<Revision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Readiness {
    Ready,
    Missing,
    Disabled,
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
