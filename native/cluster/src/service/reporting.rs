//! The report: what the records say, and what remote storage really holds now.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use dredge_control::api::{
    BucketInfo, BucketReport, BucketStatus, CompactionInfo, Remains, ReportPage, Response, Totals,
};
use dredge_control::records::{Group, Operation, Target};
use dredge_core::{Error, Result};
use futures_util::future::join_all;

use super::Service;
use crate::clock::now;
use crate::fluss::{Catalog, shared_files};

/// Each bucket takes a listing, and a read for each of its snapshots. A page ends with the batch
/// that passes its time.
const BATCH: usize = 32;
const PAGE_TIME: Duration = Duration::from_secs(5);
const CHECK_LIMIT: Duration = Duration::from_secs(12);

impl Service<'_> {
    pub(super) async fn report(
        &self,
        operation: Operation,
        offset: u32,
        totals: Totals,
    ) -> Result<Response> {
        let (operation, zk) = self.with_slots(operation).await?;
        let (plan, statuses) = self.page(&operation, &zk, offset).await?;
        let targets = (offset..operation.total).filter_map(|index| plan.target(index));
        let mut unchecked = targets.zip(statuses).peekable();
        let mut buckets = Vec::new();
        let start = Instant::now();
        while unchecked.peek().is_some() && start.elapsed() < PAGE_TIME {
            let batch = unchecked.by_ref().take(BATCH);
            buckets
                .extend(join_all(batch.map(|(target, status)| self.check(target, status))).await);
        }
        let status = CompactionInfo::new(&operation, &zk, now());
        Ok(Response::Report(Box::new(ReportPage::new(&operation, status, offset, buckets, totals))))
    }

    async fn check(&self, target: Target, status: BucketInfo) -> BucketReport {
        if status.bucket_status != BucketStatus::Succeeded {
            return BucketReport::new(status, None);
        }
        // Without a snapshot of the result, none is known to hold it.
        let first_new = status.snapshot_id.unwrap_or(i64::MAX);
        let remains = tokio::time::timeout(CHECK_LIMIT, self.remains(&target, first_new)).await;
        let late = |_| Err(Error::unavailable("Remote storage did not answer in time."));
        BucketReport::new(status, Some(remains.unwrap_or_else(late)))
    }

    async fn remains(&self, target: &Target, first_new: i64) -> Result<Remains> {
        let snapshots = Catalog(&self.zookeeper).snapshots(target).await?;
        // A metadata path is <bucket>/snap-<id>/_METADATA.
        let folder = snapshots.first().and_then(|node| node.metadata_path.rsplitn(3, '/').nth(2));
        let folders = match folder {
            Some(folder) => BTreeSet::from([folder.to_owned()]),
            None => usual_folders(&self.context.remote, target),
        };
        self.context
            .report_pool
            .call(move |files| {
                let mut named = BTreeMap::new();
                for node in snapshots {
                    let shared = shared_files(files, &node.metadata_path)?;
                    named.insert(node.snapshot_id, shared.unwrap_or_default());
                }
                let mut found = Vec::new();
                for folder in folders {
                    found.extend(files.files(&format!("{folder}/shared"))?);
                }
                Ok(Remains::of(&found, &named, first_new))
            })
            .await
    }
}

/// For a bucket whose table was dropped, and whose files may still be there. Some versions of Fluss
/// note a folder for each table, and still write its snapshots to `remote.data.dir`.
fn usual_folders(remote: &str, Target { group, bucket, .. }: &Target) -> BTreeSet<String> {
    let Group { database, table, table_id, partition, partition_id, .. } = group;
    let partition =
        partition.as_ref().zip(*partition_id).map(|(name, id)| format!("{name}-p{id}/"));
    let path =
        format!("kv/{database}/{table}-{table_id}/{}{bucket}", partition.unwrap_or_default());
    let roots = group.remote_data_dir.as_deref().into_iter().chain([remote]);
    roots.map(|root| format!("{}/{path}", root.trim_end_matches('/'))).collect()
}
