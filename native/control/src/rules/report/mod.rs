//! The proof of what an operation removed, and of what is still there. It comes in pages.

mod remains;
mod text;

use dredge_core::Mode;
use dredge_core::time::Millis;

use super::erasure::Evidence;
use crate::api::{
    BucketInfo, BucketReport, BucketStatus, BucketVerdict, CompactionInfo, ReportPage, Totals,
    Verdict,
};
use crate::records::Operation;

pub use remains::RemoteFile;

impl BucketReport {
    pub fn new(operation: &Operation, status: BucketInfo, found: Evidence, now: Millis) -> Self {
        let verdict = BucketVerdict::new(operation, &status, &found, now);
        let has_succeeded = status.bucket_status == BucketStatus::Succeeded;
        match found.state.filter(|_| has_succeeded).transpose() {
            Ok(state) => {
                Self { status, remains: state.map(|it| it.remains), remote_error: None, verdict }
            }
            Err(error) => {
                Self { status, remains: None, remote_error: Some(error.message), verdict }
            }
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
        let verdict = totals.verdict(operation.total);
        let changelog_until = totals.changelog_until().filter(|_| verdict == Verdict::StateErased);
        let mut page = Self {
            conclusion: text::conclusion(&operation, verdict, changelog_until, &totals),
            not_covered: text::not_covered(&operation),
            operation,
            buckets,
            totals,
            verdict,
            changelog_until,
            warnings,
            text: String::new(),
            next_offset,
        };
        let mut lines = if offset == 0 {
            text::head(&page.operation, &record.request.scope)
        } else {
            Vec::new()
        };
        lines.extend(page.buckets.iter().flat_map(|it| text::bucket(it, page.operation.erasure)));
        if next_offset.is_none() {
            lines.extend(text::tail(&page));
        }
        page.text = lines.into_iter().map(|line| line + "\n").collect();
        page
    }
}

fn warnings(operation: &Operation, totals: &Totals) -> Vec<String> {
    let warnings = [
        (operation.is_automatic, "This covers only the buckets that its schedule chose."),
        (
            !operation.left_out.is_empty(),
            "The selectors left buckets out, which this does not cover.",
        ),
        (operation.request.mode != Mode::Reclaim, "Only RECLAIM is sure to remove deleted rows."),
        (
            totals.succeeded < totals.buckets,
            "Buckets that did not succeed may still hold deleted rows.",
        ),
        (
            operation.tally.without_snapshot > 0 && !operation.request.options.erases,
            "Some buckets have no snapshot of the result. Where they had deleted rows, a new \
             leader may restore those from an older snapshot or from the changelog.",
        ),
        (
            totals.old_remote_files > 0 && !operation.request.options.erases,
            "Old files go when Fluss drops the snapshots that hold them: after further snapshots, \
             or at once with release-snapshots=true. A reader's lease keeps a snapshot longer.",
        ),
    ];
    let options = &operation.request.options;
    let earlier = options.continues.iter().filter(|_| !options.erases).map(|id| {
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
        let BucketVerdict { verdict, changelog_until, unused_folders, unseen_servers, .. } =
            &bucket.verdict;
        let expiry = changelog_until.filter(|_| *verdict == Verdict::StateErased);
        self.last_expiry_time = self.last_expiry_time.max(expiry.unwrap_or(0));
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
            (&mut self.unused_folders, unused_folders.len() as u64),
            (&mut self.unused_folder_bytes, unused_folders.iter().map(|it| it.bytes).sum()),
            (&mut self.partly_seen_buckets, (!unseen_servers.is_empty()).into()),
            (&mut self.erased_buckets, (*verdict == Verdict::Erased).into()),
            (&mut self.state_erased_buckets, (*verdict == Verdict::StateErased).into()),
            (&mut self.expiring_buckets, expiry.is_some().into()),
        ] {
            *sum = sum.saturating_add(more);
        }
    }

    /// It counts the buckets that are proved, so a page that is lost can only weaken it.
    fn verdict(&self, all_buckets: u32) -> Verdict {
        let proved = self.proved_buckets();
        match self.state_erased_buckets {
            _ if all_buckets == 0 || proved != u64::from(all_buckets) => Verdict::NotProved,
            0 => Verdict::Erased,
            _ => Verdict::StateErased,
        }
    }

    fn changelog_until(&self) -> Option<Millis> {
        (self.expiring_buckets == self.state_erased_buckets).then_some(self.last_expiry_time)
    }
}
