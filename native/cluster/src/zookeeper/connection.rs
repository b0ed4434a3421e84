//! Reads and transactions on one session. Paths are relative to Fluss's root.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use dredge_control::records::{Node, Stored, Txn, Write, ZkState};
use dredge_core::time::Millis;
use dredge_core::{Error, Result};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;
use zookeeper_client::{
    self as zk, Acl, Acls, AddWatchMode, Client, CreateMode, CreateOptions, PersistentWatcher,
};

const FOLDER: &str = "dredge";
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const READS_IN_FLIGHT: usize = 64;

#[derive(Clone)]
pub struct ZkConnection {
    client: Client,
    root: Arc<str>,
    acl: Arc<[Acl]>,
}

pub struct ZkEntry {
    pub bytes: Vec<u8>,
    pub version: i32,
    pub modified: Millis,
}

impl ZkConnection {
    pub(super) async fn open(client: Client, root: &str) -> Result<Self> {
        let root = root.trim_end_matches('/');
        // Whoever may change Fluss's nodes may change ours, and nobody else.
        let (acl, _) = call(client.get_acl(if root.is_empty() { "/" } else { root }))
            .await?
            .ok_or_else(|| unavailable("Fluss has not created its root node yet"))?;
        let connection = Self { client, root: root.into(), acl: acl.into() };
        connection.make_folders(&[]).await?;
        Ok(connection)
    }

    /// Where one of Dredge's own paths lies.
    pub fn own(path: &str) -> String {
        format!("{FOLDER}/{path}").trim_end_matches('/').to_owned()
    }

    /// Creates Dredge's folders where they are missing, with `more` inside its root.
    pub(super) async fn make_folders(&self, more: &[&str]) -> Result<()> {
        let all = [Node::OPERATIONS, Node::SLOTS, Node::SERVERS, Node::REQUESTS, Node::SCHEDULES];
        for folder in all.iter().chain(more) {
            // Even a create that fails is a write, so look first.
            if self.get(&Self::own(folder)).await?.is_none() {
                let path = self.absolute(&Self::own(folder));
                call(self.client.mkdir(&path, &self.options(CreateMode::Persistent))).await?;
            }
        }
        Ok(())
    }

    /// Makes the reads that follow see every write that has been acknowledged to anyone.
    pub async fn sync(&self) -> Result<()> {
        call(self.client.sync(&self.absolute(FOLDER))).await.map(drop)
    }

    pub async fn get(&self, path: &str) -> Result<Option<ZkEntry>> {
        let found = call(self.client.get_data(&self.absolute(path))).await?;
        Ok(found.map(|(bytes, stat)| ZkEntry {
            bytes,
            version: stat.version,
            modified: u64::try_from(stat.mtime).unwrap_or(0),
        }))
    }

    /// Sorted. A missing node has none.
    pub async fn children(&self, path: &str) -> Result<Vec<String>> {
        let mut names =
            call(self.client.list_children(&self.absolute(path))).await?.unwrap_or_default();
        names.sort();
        Ok(names)
    }

    /// Runs reads side by side, starting them and returning their results in order.
    pub async fn all<T>(
        reads: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        stream::iter(reads).buffered(READS_IN_FLIGHT).try_collect().await
    }

    pub async fn entry(&self, node: &Node) -> Result<Option<ZkEntry>> {
        self.get(&Self::own(&node.path())).await
    }

    pub async fn read<T: DeserializeOwned>(&self, node: &Node) -> Result<Option<Stored<T>>> {
        Ok(self.entry(node).await?.map(|entry| Stored::decode(node, &entry.bytes, entry.version)))
    }

    pub async fn read_into(&self, zk: &mut ZkState, nodes: &[Node]) -> Result<()> {
        let reads: Vec<_> = nodes.iter().map(|node| self.entry(node)).collect();
        for (node, entry) in nodes.iter().zip(Self::all(reads).await?) {
            zk.update(node, entry.as_ref().map(|entry| (entry.bytes.as_slice(), entry.version)));
        }
        Ok(())
    }

    /// The nodes in one of Dredge's folders.
    pub async fn nodes_in(&self, folder: &str) -> Result<Vec<Node>> {
        let names = self.children(&Self::own(folder)).await?;
        Ok(names.iter().filter_map(|name| Node::from_path(&format!("{folder}/{name}"))).collect())
    }

    pub async fn slots(&self) -> Result<Vec<Node>> {
        let servers = self.children(&Self::own(Node::SLOTS)).await?;
        let folders: Vec<String> =
            servers.iter().map(|id| format!("{}/{id}", Node::SLOTS)).collect();
        let reads: Vec<_> = folders.iter().map(|folder| self.nodes_in(folder)).collect();
        Ok(Self::all(reads).await?.concat())
    }

    /// False if another write came first. After an error it may or may not have applied.
    pub async fn commit(&self, txn: &Txn) -> Result<bool> {
        let mut writer = self.client.new_multi_writer();
        for (node, write) in &txn.writes {
            let path = self.absolute(&Self::own(&node.path()));
            let mode =
                if node.is_ephemeral() { CreateMode::Ephemeral } else { CreateMode::Persistent };
            match write {
                Write::Check { version } => writer.add_check_version(&path, *version),
                Write::Create { bytes } => writer.add_create(&path, bytes, &self.options(mode)),
                Write::Set { bytes, version } => writer.add_set_data(&path, bytes, Some(*version)),
                Write::Delete { version } => writer.add_delete(&path, Some(*version)),
            }
            .map_err(unavailable)?;
        }
        let commit = writer.commit();
        let outcome = call(async {
            match commit.await.map_err(zk::Error::from) {
                Err(zk::Error::BadVersion | zk::Error::NodeExists) => Ok(false),
                outcome => outcome.map(|_| true),
            }
        });
        Ok(outcome.await? == Some(true))
    }

    /// Watches one of Dredge's own paths and all below it.
    pub(super) async fn watch(&self, path: &str) -> Result<PersistentWatcher> {
        let path = self.absolute(&Self::own(path));
        let watcher = call(self.client.watch(&path, AddWatchMode::PersistentRecursive)).await?;
        watcher.ok_or_else(|| unavailable("a watch was refused"))
    }

    pub(super) fn node_at(&self, absolute: &str) -> Option<Node> {
        Node::from_path(absolute.strip_prefix(&self.absolute(FOLDER))?.strip_prefix('/')?)
    }

    fn absolute(&self, path: &str) -> String {
        format!("{}/{path}", self.root)
    }

    fn options(&self, mode: CreateMode) -> CreateOptions<'_> {
        mode.with_acls(Acls::new(&self.acl))
    }
}

/// `None` if the node does not exist.
async fn call<T>(
    request: impl Future<Output = std::result::Result<T, zk::Error>>,
) -> Result<Option<T>> {
    match tokio::time::timeout(CALL_TIMEOUT, request).await {
        Ok(Ok(value)) => Ok(Some(value)),
        Ok(Err(zk::Error::NoNode)) => Ok(None),
        Ok(Err(cause)) => Err(unavailable(cause)),
        Err(_) => Err(unavailable("it did not answer in time")),
    }
}

pub(super) fn unavailable(cause: impl Display) -> Error {
    Error::unavailable(format!(
        "Dredge cannot use ZooKeeper: {cause}. Check ZooKeeper, then try again."
    ))
}
