//! The servers that are up.

use std::collections::BTreeMap;

use dredge_control::api::ServerId;
use dredge_control::records::{Node, ServerRegistration};
use dredge_control::rules::servers::LiveServers;
use dredge_core::Result;
use serde::Deserialize;

use super::Catalog;
use crate::fluss::Peer;
use crate::zookeeper::ZkConnection;

const COORDINATOR: &str = "coordinators/active";
const TABLET_SERVERS: &str = "tabletservers/ids";

#[derive(Deserialize)]
struct ServerNode {
    /// As in `INTERNAL://host:9123,CLIENT://host:9124`.
    listeners: String,
}

impl Catalog<'_> {
    /// The coordinator first. A server without that `listener` has an empty host.
    pub async fn peers(&self, listener: &str) -> Result<Vec<Peer>> {
        let ids = [None].into_iter().chain(self.server_ids().await?.into_iter().map(Some));
        let reads: Vec<_> = ids.map(|id| self.peer(id, listener)).collect();
        Ok(ZkConnection::all(reads).await?.into_iter().flatten().collect())
    }

    pub async fn live_servers(&self) -> Result<LiveServers> {
        let ids = self.server_ids().await?;
        let nodes: Vec<Node> = ids.iter().map(|id| Node::Server(*id)).collect();
        let reads: Vec<_> =
            nodes.iter().map(|node| self.0.read::<ServerRegistration>(node)).collect();
        let registrations =
            ZkConnection::all(reads).await?.into_iter().map(|stored| stored?.value.ok());
        Ok(LiveServers(ids.into_iter().zip(registrations).collect::<BTreeMap<_, _>>()))
    }

    /// The TabletServers that have ever run Dredge, up or down. Each has a folder of slots.
    pub async fn former_servers(&self) -> Result<Vec<ServerId>> {
        self.ids_in(&ZkConnection::own(Node::SLOTS)).await
    }

    async fn server_ids(&self) -> Result<Vec<ServerId>> {
        self.ids_in(TABLET_SERVERS).await
    }

    async fn ids_in(&self, folder: &str) -> Result<Vec<ServerId>> {
        let names = self.0.children(folder).await?;
        let mut ids: Vec<ServerId> = names.iter().filter_map(|name| name.parse().ok()).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    async fn peer(&self, id: Option<ServerId>, listener: &str) -> Result<Option<Peer>> {
        let path = id.map_or(COORDINATOR.to_owned(), |id| format!("{TABLET_SERVERS}/{id}"));
        Ok(self.json::<ServerNode>(&path).await?.map(|node| {
            let (host, port) = address(&node.listeners, listener).unwrap_or_default();
            Peer { id, host: host.to_owned(), port }
        }))
    }
}

fn address<'a>(listeners: &'a str, name: &str) -> Option<(&'a str, u16)> {
    let mut endpoints =
        listeners.split(',').filter_map(|endpoint| endpoint.trim().split_once("://"));
    let (_, address) = endpoints.find(|(listener, _)| listener.eq_ignore_ascii_case(name))?;
    let (host, port) = address.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
}
