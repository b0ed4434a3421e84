//! Brings remote storage back to what the retained snapshots need, after any end of an operation.
//!
//! It deletes what an upload has left. Replaced files go with the older snapshots that name them,
//! which Fluss drops only when it adds one. So it lets Fluss snapshot an idle bucket.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use dredge_control::api::{BucketId, Command, Revision, ServerId};
use dredge_control::records::{ActiveNode, Node, Target};
use dredge_control::rules::coordinator::Location;
use dredge_core::{Error, ErrorCode, Result};
use futures_util::{StreamExt, stream};
use serde::de::IgnoredAny;

use crate::fluss::{Catalog, JvmThreadPool, Peers, retained_files};
use crate::storage::{UploadFolder, Uploads};
use crate::zookeeper::ZkConnection;

const UPLOADS_AT_ONCE: usize = 4;
const BUCKETS_PER_REQUEST: usize = 256;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct SnapshotCleaner {
    pub uploads: Uploads,
    pub pool: JvmThreadPool,
    pub peers: Peers,
}

pub enum UploadState {
    Done,
    Waits,
    NeedsSnapshot(Target),
}

impl SnapshotCleaner {
    /// True if nothing is left to do. One upload's error does not stop the others.
    pub async fn sweep(&self, zookeeper: &ZkConnection) -> Result<bool> {
        let uploads = self.uploads.clone();
        let folders = self.pool.call(move |files| uploads.list(files)).await?;
        // After the listing: an operation that has a folder there and is not active has ended.
        zookeeper.sync().await?;
        let active = zookeeper.read::<ActiveNode>(&Node::Active).await?;
        let active = active.map(|stored| stored.value).transpose()?.unwrap_or_default();
        let active = active.active.map(|active| active.id);

        let mut outcomes = stream::iter(folders)
            .map(|folder| {
                let is_active = Some(&folder.operation) == active.as_ref();
                self.clean(zookeeper, folder, is_active)
            })
            .buffer_unordered(UPLOADS_AT_ONCE);
        let mut result = Ok(true);
        let mut idle = BTreeMap::new();
        while let Some(outcome) = outcomes.next().await {
            if let Ok(UploadState::NeedsSnapshot(target)) = &outcome {
                idle.insert(target.id(), target.clone());
            }
            result =
                result.and_then(|is_done| Ok(matches!(outcome?, UploadState::Done) && is_done));
        }
        self.ask_leaders(zookeeper, idle.into_values().collect()).await?;
        result
    }

    pub async fn clean(
        &self,
        zookeeper: &ZkConnection,
        folder: UploadFolder,
        is_active: bool,
    ) -> Result<UploadState> {
        let to_read = folder.clone();
        let upload = match self.pool.call(move |files| to_read.read(files)).await {
            Err(error) if error.code == ErrorCode::DamagedRecord => None,
            read => read?,
        };
        zookeeper.sync().await?;
        let catalog = Catalog(zookeeper);
        let upload = match upload {
            Some(upload) if catalog.exists(&upload.record.target.group).await? => upload,
            _ if is_active => return Ok(UploadState::Waits),
            // Fluss removes a dropped table's files itself.
            _ => {
                let removal = self.pool.call(move |files| files.remove(&folder.uri));
                return removal.await.map(|()| UploadState::Done);
            }
        };
        let snapshots = catalog.snapshots(&upload.record.target).await?;
        self.pool
            .call(move |files| {
                let Some(retained) = retained_files(files, &snapshots)? else {
                    return Ok(UploadState::Waits);
                };
                let cleanup = upload.cleanup(is_active, &retained);
                folder.clean(files, &upload, &cleanup)?;
                Ok(match (cleanup.is_final, cleanup.needs_snapshot) {
                    (true, _) => UploadState::Done,
                    (false, true) => UploadState::NeedsSnapshot(upload.record.target),
                    (false, false) => UploadState::Waits,
                })
            })
            .await
    }

    /// A leader that is missing or too old now is asked in a later sweep.
    async fn ask_leaders(&self, zookeeper: &ZkConnection, targets: Vec<Target>) -> Result<()> {
        let mut failure: Option<Error> = None;
        let mut silent = BTreeSet::new();
        for batch in targets.chunks(BUCKETS_PER_REQUEST) {
            let catalog = Catalog(zookeeper);
            let live = catalog.live_servers().await?;
            let mut by_leader = BTreeMap::<ServerId, Vec<BucketId>>::new();
            for (target, (_, location)) in batch.iter().zip(catalog.locate(batch).await?) {
                if let Location::Leader(server) = location
                    && live.understands(server, Revision::SNAPSHOT_REQUESTS)
                    && !silent.contains(&server)
                {
                    by_leader.entry(server).or_default().push(target.id());
                }
            }
            let peers = self.peers.all(zookeeper).await?.into_iter();
            let (servers, requests): (Vec<_>, Vec<_>) = peers
                .filter_map(|peer| {
                    let (server, buckets) = by_leader.remove_entry(&peer.id?)?;
                    Some((server, (peer, Command::RequestSnapshots { buckets })))
                })
                .unzip();
            let answers = self.peers.ask::<IgnoredAny>(requests, REQUEST_TIMEOUT).await?;
            for (server, answer) in servers.into_iter().zip(answers) {
                if let Err(error) = answer {
                    silent.insert(server);
                    let message = format!("Server {server} was asked for snapshots. {error}");
                    failure = Some(Error::new(error.code, message));
                }
            }
        }
        failure.map_or(Ok(()), Err)
    }
}
