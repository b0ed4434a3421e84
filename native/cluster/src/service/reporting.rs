//! The report: what the records say, and what the servers and remote storage really hold now.

use std::time::{Duration, Instant};

use dredge_control::api::{BucketReport, CompactionInfo, ReportPage, Response, Totals};
use dredge_control::records::Operation;
use dredge_core::Result;

use super::Service;
use crate::clock::now;

/// Each bucket takes a few listings, and a read for each of its snapshots. A page ends with the
/// batch that passes its time.
const BATCH: usize = 32;
const PAGE_TIME: Duration = Duration::from_secs(5);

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
            let batch: Vec<_> = unchecked.by_ref().take(BATCH).collect();
            let found = self.evidence(&operation, &batch).await?;
            for ((_, status), found) in batch.into_iter().zip(found) {
                buckets.push(BucketReport::new(&operation, status, found, now()));
            }
        }
        let status = CompactionInfo::new(&operation, &zk, now());
        Ok(Response::Report(Box::new(ReportPage::new(&operation, status, offset, buckets, totals))))
    }
}
