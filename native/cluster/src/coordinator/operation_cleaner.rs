//! Removes old operations: the record first, so that no reader meets one without its files.
//! What a newer server wrote is left for that server to remove.

use std::collections::BTreeSet;

use dredge_control::records::{IdempotencyRecord, Node, Operation, Stored, Txn, ZkState};
use dredge_control::rules::cleanup::{Kept, Retention, expired_idempotency_records, is_abandoned};
use dredge_core::Result;

use crate::clock::now;
use crate::storage::Storage;
use crate::zookeeper::{ZkConnection, ZkEntry};

pub async fn sweep(
    zookeeper: &ZkConnection,
    storage: &Storage,
    fence: Txn,
    retention: Retention,
) -> Result<()> {
    // Each list is taken before the one that decides about it, so nothing new looks orphaned.
    zookeeper.sync().await?;
    let requests = entries(zookeeper, Node::REQUESTS).await?;
    let operations = entries(zookeeper, Node::OPERATIONS).await?;
    let mut zk = ZkState::default();
    let mut nodes = zookeeper.nodes_in(Node::SCHEDULES).await?;
    nodes.push(Node::Active);
    zookeeper.read_into(&mut zk, &nodes).await?;
    let needed: BTreeSet<_> = zk.readable_schedules().flat_map(|(_, it, _)| it.needs()).collect();
    if let Some(Stored { value: Err(error), .. }) = &zk.active_node {
        return Err(error.clone());
    }

    let mut versions = std::collections::BTreeMap::new();
    let mut known = Vec::new();
    for (node, entry) in operations {
        let record = Stored::<Operation>::decode(&node, &entry.bytes, 0);
        if let Node::Operation(id) = node {
            versions.insert(id.clone(), entry.version);
            if record.newer().is_none() {
                let is_erasure = record.value.is_ok_and(|record| record.request.options.erases);
                known.push(Kept { id, write_time: entry.modified, is_erasure });
            }
        }
    }
    let active = zk.active().map(|(active, _)| &active.id);
    let mut expired = retention.expired(known, active, now());
    expired.retain(|id| !needed.contains(id));
    let kept: BTreeSet<_> = versions.keys().filter(|id| !expired.contains(id)).cloned().collect();

    let requests = requests.into_iter().filter_map(|(node, entry)| {
        let record = Stored::<IdempotencyRecord>::decode(&node, &entry.bytes, entry.version);
        record.newer().is_none().then(|| ((node, entry.version), record.value.ok()))
    });
    for (node, version) in expired_idempotency_records(requests.collect(), &kept) {
        zookeeper.commit(&fence.clone().delete(node, version)).await?;
    }
    let mut removed = Vec::new();
    for (id, version) in versions.into_iter().filter(|(id, _)| !kept.contains(id)) {
        if zookeeper.commit(&fence.clone().delete(Node::Operation(id.clone()), version)).await? {
            removed.push(id);
        }
    }

    for id in storage.operations().await?.into_iter().filter(|id| !kept.contains(id)) {
        if needed.contains(&id) {
            continue;
        }
        if removed.contains(&id)
            || (is_abandoned(&id, now())
                && zookeeper.entry(&Node::Operation(id.clone())).await?.is_none())
        {
            storage.remove(&id).await?;
        }
    }
    Ok(())
}

async fn entries(zookeeper: &ZkConnection, folder: &str) -> Result<Vec<(Node, ZkEntry)>> {
    let nodes = zookeeper.nodes_in(folder).await?;
    let reads: Vec<_> = nodes.iter().map(|node| zookeeper.entry(node)).collect();
    let entries = ZkConnection::all(reads).await?;
    Ok(nodes.into_iter().zip(entries).filter_map(|(node, entry)| Some((node, entry?))).collect())
}
