//! The proof of what an operation removed, and of what is still there. It comes in pages.

mod remains;
mod text;

use dredge_core::{Mode, Result};

use crate::api::{
    BucketInfo, BucketReport, BucketStatus, CompactionInfo, Remains, ReportPage, Totals,
};
use crate::records::Operation;
use text::NOT_COVERED;

pub use remains::RemoteFile;

impl BucketReport {
    pub fn new(status: BucketInfo, remains: Option<Result<Remains>>) -> Self {
        match remains.transpose() {
            Ok(remains) => Self { status, remains, remote_error: None },
            Err(error) => Self { status, remains: None, remote_error: Some(error.message) },
        }
    }
}

impl ReportPage {
    pub fn new(
        record: &Operation,
        operation: CompactionInfo,
        offset: u32,
        buckets: Vec<BucketReport>,
        mut totals: Totals,
    ) -> Self {
        buckets.iter().for_each(|bucket| totals.add(bucket));
        let next_offset =
            Some(offset.saturating_add(buckets.len() as u32)).filter(|end| *end < operation.total);
        let warnings = warnings(record, &totals);
        let mut lines =
            if offset == 0 { text::head(&operation, &record.request.scope) } else { Vec::new() };
        lines.extend(buckets.iter().flat_map(text::bucket));
        if next_offset.is_none() {
            lines.extend(text::tail(&totals, &warnings));
        }
        let text = lines.into_iter().map(|line| line + "\n").collect();
        Self { operation, buckets, totals, warnings, not_covered: &NOT_COVERED, text, next_offset }
    }
}

fn warnings(operation: &Operation, totals: &Totals) -> Vec<String> {
    let warnings = [
        (operation.is_automatic, "This covers only the buckets that the background service chose."),
        (operation.request.mode != Mode::Reclaim, "Only RECLAIM is sure to remove deleted rows."),
        (
            totals.succeeded < totals.buckets,
            "Buckets that did not succeed may still hold deleted rows.",
        ),
        (
            operation.tally.without_snapshot > 0,
            "Some buckets have no snapshot of the result. Where they had deleted rows, a new \
             leader may restore those from an older snapshot or from the changelog.",
        ),
        (
            totals.old_remote_files > 0,
            "Old files go when Fluss drops the snapshots that hold them: after further snapshots, \
             or at once with release-snapshots=true. A reader's lease keeps a snapshot longer.",
        ),
    ];
    let earlier = operation.request.options.continues.iter().map(|id| {
        format!(
            "This covers only the buckets that operation {id} left unfinished. See its report too."
        )
    });
    earlier
        .chain(warnings.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_owned()))
        .collect()
}

impl Totals {
    /// The sums so far come from the client, and can be anything.
    fn add(&mut self, bucket: &BucketReport) {
        let status = &bucket.status;
        let has_succeeded = status.bucket_status == BucketStatus::Succeeded;
        let counted = |figure: Option<u64>| figure.filter(|_| has_succeeded).unwrap_or(0);
        let remains = bucket.remains.clone().unwrap_or_default();
        for (sum, more) in [
            (&mut self.buckets, 1),
            (&mut self.succeeded, has_succeeded.into()),
            (&mut self.tombstones_before, counted(status.tombstones_before)),
            (&mut self.tombstones_after, counted(status.tombstones_after)),
            (&mut self.bytes_before, counted(status.bytes_before)),
            (&mut self.bytes_after, counted(status.bytes_after)),
            (&mut self.old_remote_files, remains.old_remote_files),
            (&mut self.old_remote_bytes, remains.old_remote_bytes),
            (&mut self.unreferenced_remote_files, remains.unreferenced_remote_files),
            (&mut self.unreferenced_remote_bytes, remains.unreferenced_remote_bytes),
            (&mut self.unchecked_buckets, bucket.remote_error.is_some().into()),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}
