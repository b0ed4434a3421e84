//! Who leads a bucket, and which of its snapshots are committed.

use std::collections::BTreeSet;

use dredge_control::api::Revision;
use dredge_control::records::{Group, Plan, Target};
use dredge_control::rules::coordinator::Location;
use dredge_core::{Error, Result};
use serde::Deserialize;

use super::{Catalog, PartitionNode, TableNode, assignment_path, table_path};
use crate::zookeeper::ZkConnection;

#[derive(Deserialize)]
struct LeaderIsrNode {
    leader: i64,
}

#[derive(Deserialize)]
struct RecoveryNode {
    snapshot_id: i64,
}

#[derive(Deserialize)]
struct RemoteLogNode {
    remote_log_manifest_path: String,
}

#[derive(Deserialize)]
pub struct SnapshotNode {
    pub snapshot_id: i64,
    pub metadata_path: String,
}

impl Catalog<'_> {
    pub async fn locate(&self, targets: &[Target]) -> Result<Vec<(u32, Location)>> {
        let groups = targets.chunk_by(|a, b| a.group == b.group);
        let lookups: Vec<_> = groups.map(|targets| self.locate_in_group(targets)).collect();
        Ok(ZkConnection::all(lookups).await?.concat())
    }

    /// Also gives the revision that each bucket's leader must have.
    pub async fn locate_work(&self, targets: &[Target]) -> Result<Vec<(u32, Location, Revision)>> {
        let tables = targets.chunk_by(|a, b| a.group.table_id == b.group.table_id);
        let lookups: Vec<_> = tables.map(|targets| self.locate_in_table(targets)).collect();
        Ok(ZkConnection::all(lookups).await?.concat())
    }

    /// Whether the bucket's next leader has the work of that snapshot. Fluss's main branch can
    /// register a snapshot and still select another for recovery.
    pub async fn has_snapshot(&self, target: &Target, snapshot_id: i64) -> Result<bool> {
        self.0.sync().await?;
        let bucket = bucket_path(target);
        let is_registered =
            self.0.get(&format!("{bucket}/snapshots/{snapshot_id}")).await?.is_some();
        let selected = self.json::<RecoveryNode>(&format!("{bucket}/recovery_snapshot")).await?;
        Ok(is_registered && selected.is_none_or(|selected| selected.snapshot_id == snapshot_id))
    }

    /// All that were committed at one moment. If one is dropped meanwhile, a newer one has come.
    pub async fn snapshots(&self, target: &Target) -> Result<Vec<SnapshotNode>> {
        let folder = format!("{}/snapshots", bucket_path(target));
        let mut ids = self.0.children(&folder).await?;
        loop {
            let paths: Vec<String> = ids.iter().map(|id| format!("{folder}/{id}")).collect();
            let reads: Vec<_> = paths.iter().map(|path| self.json(path)).collect();
            if let Some(nodes) = ZkConnection::all(reads).await?.into_iter().collect() {
                return Ok(nodes);
            }
            let newer = self.0.children(&folder).await?;
            if std::mem::replace(&mut ids, newer) == ids {
                let message = format!("A snapshot of {target} has no content in ZooKeeper.");
                return Err(Error::unavailable(message));
            }
        }
    }

    /// The path of the file that names the bucket's segments in remote storage.
    pub async fn log_manifest(&self, target: &Target) -> Result<Option<String>> {
        let node = self.json(&format!("{}/remote_logs", bucket_path(target))).await?;
        Ok(node.map(|node: RemoteLogNode| node.remote_log_manifest_path))
    }

    pub async fn without_dropped(&self, earlier: &Plan) -> Result<Plan> {
        let mut groups: Vec<Group> = earlier.targets().map(|target| target.group).collect();
        groups.dedup();
        let lookups: Vec<_> = groups.iter().map(|group| self.exists(group)).collect();
        let found = groups.iter().zip(ZkConnection::all(lookups).await?);
        let ids = |group: &Group| (group.table_id, group.partition_id);
        let dropped: BTreeSet<_> =
            found.filter(|(_, exists)| !exists).map(|(group, _)| ids(group)).collect();

        Ok(earlier.only(|target| !dropped.contains(&ids(&target.group))))
    }

    async fn locate_in_table(&self, targets: &[Target]) -> Result<Vec<(u32, Location, Revision)>> {
        let Some(Target { group, .. }) = targets.first() else { return Ok(Vec::new()) };
        let needed = match self.table(&group.database, &group.table).await? {
            Some(table) if table.has_auto_increment => Revision::AUTO_INCREMENT,
            _ => Revision::default(),
        };
        let located = self.locate(targets).await?.into_iter();
        Ok(located.map(|(index, location)| (index, location, needed)).collect())
    }

    async fn locate_in_group(&self, targets: &[Target]) -> Result<Vec<(u32, Location)>> {
        let Some(first) = targets.first() else { return Ok(Vec::new()) };
        let exists = self.exists(&first.group).await?;
        let lookups: Vec<_> = targets.iter().map(|target| self.leader(target, exists)).collect();
        ZkConnection::all(lookups).await
    }

    async fn leader(&self, target: &Target, exists: bool) -> Result<(u32, Location)> {
        if !exists {
            return Ok((target.index, Location::Dropped));
        }
        let node: Option<LeaderIsrNode> =
            self.json(&format!("{}/leader_isr", bucket_path(target))).await?;
        let leader = node.and_then(|node| u32::try_from(node.leader).ok());
        Ok((target.index, leader.map_or(Location::NoLeader, Location::Leader)))
    }

    /// By id: a table that was dropped and created again is another table.
    pub async fn exists(&self, group: &Group) -> Result<bool> {
        let path = table_path(&group.database, &group.table);
        Ok(match &group.partition {
            None => (self.json::<TableNode>(&path).await?)
                .is_some_and(|node| node.table_id == group.table_id),
            Some(name) => {
                (self.json::<PartitionNode>(&format!("{path}/partitions/{name}")).await?)
                    .is_some_and(|node| Some(node.partition_id) == group.partition_id)
            }
        })
    }
}

fn bucket_path(target: &Target) -> String {
    format!("{}/buckets/{}", assignment_path(&target.group), target.bucket)
}
