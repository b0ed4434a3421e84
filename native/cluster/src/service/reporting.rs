//! The report: what the records say, and what remote storage really holds now.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use dredge_core::protocol::report::{BucketReport, Remains, ReportPage, Totals};
use dredge_core::protocol::status::{BucketStatus, OperationStatus, State};
use dredge_core::protocol::{Group, Operation, Target};
use dredge_core::{Error, ErrorCode, Result, quoted};
use futures_util::future::join_all;
use serde::Deserialize;

use super::{Response, Service};
use crate::catalog::Catalog;
use crate::clock::now;
use crate::host::FileSystem;

/// Each bucket takes a listing, and a read for each of its snapshots. A page ends with the batch
/// that passes its time.
const BATCH: usize = 32;
const PAGE_TIME: Duration = Duration::from_secs(5);
const CHECK_LIMIT: Duration = Duration::from_secs(12);

/// Fluss's `_METADATA` file.
#[derive(Deserialize)]
struct Metadata {
    kv_snapshot_handle: Handles,
}

#[derive(Deserialize)]
struct Handles {
    shared_file_handles: Vec<SharedFile>,
}

#[derive(Deserialize)]
struct SharedFile {
    kv_file_handle: Handle,
}

#[derive(Deserialize)]
struct Handle {
    path: String,
}

impl Service<'_> {
    pub(super) async fn report(
        &self,
        operation: Operation,
        offset: u32,
        totals: Totals,
    ) -> Result<Response> {
        let (operation, view) = self.with_slots(operation).await?;
        let (plan, statuses) = self.page(&operation, &view, offset).await?;
        let targets = (offset..operation.total).filter_map(|index| plan.target(index));
        let (mut unchecked, mut buckets, start) =
            (targets.zip(statuses).peekable(), Vec::new(), Instant::now());
        while unchecked.peek().is_some() && start.elapsed() < PAGE_TIME {
            let batch = unchecked.by_ref().take(BATCH);
            buckets
                .extend(join_all(batch.map(|(target, status)| self.check(target, status))).await);
        }
        let status = OperationStatus::new(&operation, &view, now());
        Ok(Response::Report(Box::new(ReportPage::new(&operation, status, offset, buckets, totals))))
    }

    async fn check(&self, target: Target, status: BucketStatus) -> BucketReport {
        let Some(first_new) =
            status.snapshot_id.filter(|_| status.bucket_status == State::Succeeded)
        else {
            return BucketReport::new(status, None);
        };
        let remains = tokio::time::timeout(CHECK_LIMIT, self.remains(&target, first_new)).await;
        let late =
            |_| Err(Error::new(ErrorCode::Unavailable, "Remote storage did not answer in time."));
        BucketReport::new(status, Some(remains.unwrap_or_else(late)))
    }

    async fn remains(&self, target: &Target, first_new: i64) -> Result<Remains> {
        let snapshots = Catalog(&self.zookeeper).snapshots(target).await?;
        // A metadata path is <bucket>/snap-<id>/_METADATA.
        let folder = snapshots.first().and_then(|node| node.metadata_path.rsplitn(3, '/').nth(2));
        let folder =
            folder.map_or_else(|| usual_folder(&self.facilities.remote, target), str::to_owned);
        self.facilities
            .reporters
            .call(move |files| {
                let mut named = BTreeMap::new();
                for node in snapshots {
                    named.insert(node.snapshot_id, shared_files(files, &node.metadata_path)?);
                }
                Ok(Remains::of(&files.files(&format!("{folder}/shared"))?, &named, first_new))
            })
            .await
    }
}

/// None for a snapshot that Fluss has just removed.
fn shared_files(files: &dyn FileSystem, metadata_path: &str) -> Result<BTreeSet<String>> {
    let Some(bytes) = files.read(metadata_path)? else { return Ok(BTreeSet::new()) };
    let metadata: Metadata = serde_json::from_slice(&bytes).map_err(|cause| {
        let message =
            format!("Dredge cannot read Fluss's file {}: {cause}.", quoted(metadata_path));
        Error::new(ErrorCode::Unsupported, message)
    })?;
    let shared = metadata.kv_snapshot_handle.shared_file_handles;
    Ok(shared
        .iter()
        .filter_map(|file| Some(file.kv_file_handle.path.rsplit('/').next()?.to_owned()))
        .collect())
}

/// For a bucket whose table was dropped, and whose files may still be there.
fn usual_folder(remote: &str, Target { group, bucket, .. }: &Target) -> String {
    let Group { database, table, table_id, partition, partition_id } = group;
    let partition =
        partition.as_ref().zip(*partition_id).map(|(name, id)| format!("{name}-p{id}/"));
    format!("{remote}/kv/{database}/{table}-{table_id}/{}{bucket}", partition.unwrap_or_default())
}
