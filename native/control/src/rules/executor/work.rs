//! What a job's steps have done, how much of it is saved, and the result that follows from that.

use dredge_core::picker::{Bookmark, ResumePoint, Witnesses};
use dredge_core::{Error, Mode};

use crate::api::Erasure;
use crate::records::{BucketResult, Figures, Outcome, Saved, Snapshot, Target};

pub(super) struct BucketWork {
    /// The result if the job ended now. It has a server once the bucket is dispatched.
    pub result: BucketResult,
    pub position: Option<Box<ResumePoint>>,
    pub is_finished: bool,
    pub erases: bool,
    /// The snapshot that is about to be committed, and the erasure that it holds.
    uploaded: Option<Snapshot>,
    uploaded_erasure: Option<Erasure>,
    witnesses: Witnesses,
    bookmark: Option<Bookmark>,
    covered_offset: i64,
    /// How many of the steps a committed snapshot holds.
    saved_steps: u64,
    /// Committed snapshots of the finished work.
    final_snapshots: u32,
}

impl BucketWork {
    pub fn new(index: u32) -> Self {
        Self {
            result: BucketResult::bare(index, Outcome::Cancelled, 0),
            position: None,
            is_finished: false,
            erases: false,
            uploaded: None,
            uploaded_erasure: None,
            witnesses: Witnesses::default(),
            bookmark: None,
            covered_offset: 0,
            saved_steps: 0,
            final_snapshots: 0,
        }
    }

    pub fn begin(&mut self, covered_offset: i64, position: Option<Box<ResumePoint>>) {
        self.position = position;
        self.covered_offset = covered_offset;
        self.saved_steps = self.steps();
    }

    pub fn note_steps(
        &mut self,
        position: Box<ResumePoint>,
        witnesses: Witnesses,
        bookmark: Option<Bookmark>,
        is_finished: bool,
    ) {
        self.result.figures = Some(Figures::of(&position.report));
        self.position = Some(position);
        self.witnesses = witnesses;
        self.bookmark = bookmark;
        self.is_finished = is_finished;
    }

    pub fn note_upload(&mut self, snapshot: Snapshot, erasure: Option<Erasure>) {
        self.uploaded = Some(snapshot);
        self.uploaded_erasure = erasure;
    }

    pub fn note_commit(&mut self) {
        self.result = self.result_if_committed();
        self.saved_steps = self.steps();
        self.final_snapshots += u32::from(self.is_upload_final());
    }

    /// The work counts as saved, though a new leader will not have it.
    pub fn note_no_snapshot(&mut self, reason: String) {
        self.saved_steps = self.steps();
        if self.final_snapshots == 0 {
            self.result.no_snapshot_reason = Some(reason);
        }
        if self.is_finished {
            let is_empty = self.result.figures.is_some_and(|figures| figures.files_before == 0);
            if self.erases && self.covered_offset == 0 && is_empty {
                self.result.erasure = Some(Erasure::default());
            }
            self.result.outcome = Outcome::Succeeded;
            self.final_snapshots = u32::MAX;
        }
    }

    /// Committed work stays a success. The report shows the old snapshots that were not released.
    pub fn note_failure(&mut self, target: &Target, error: &Error) {
        if self.final_snapshots == 0 {
            self.result.outcome = Outcome::failed(target, error);
        }
    }

    /// Steps that end unfinished were halted, or need a new checkpoint to free their inputs.
    pub fn needs_snapshot(&self, final_snapshots: u32) -> bool {
        match self.is_finished {
            true => self.final_snapshots < final_snapshots.max(1),
            false => self.has_unsaved_steps(),
        }
    }

    pub fn has_unsaved_steps(&self) -> bool {
        self.steps() > self.saved_steps
    }

    pub fn result_if_committed(&self) -> BucketResult {
        let result = BucketResult { no_snapshot_reason: None, ..self.result.clone() };
        let snapshot = self.uploaded;
        let covered_offset = self.covered_offset;
        let Some(position) = self.position.as_deref().filter(|_| self.final_snapshots == 0) else {
            return result;
        };
        if self.is_upload_final() {
            let is_purged =
                position.report.mode == Mode::Reclaim && position.report.pinned_bytes == 0;
            let covered_offset = is_purged.then_some(covered_offset);
            return BucketResult {
                outcome: Outcome::Succeeded,
                snapshot,
                covered_offset,
                erasure: self.uploaded_erasure,
                saved: None,
                ..result
            };
        }
        let saved = snapshot.map(|snapshot| {
            Box::new(Saved {
                position: ResumePoint { sweep: None, ..position.clone() },
                bookmark: self.bookmark.clone(),
                covered_offset,
                snapshot,
                witnesses: self.witnesses.clone(),
                unknown: Default::default(),
            })
        });
        BucketResult { snapshot, saved, ..result }
    }

    /// A bucket's very first snapshot is taken before its MANIFEST is rid of the erased keys.
    fn is_upload_final(&self) -> bool {
        let is_erased = self.uploaded_erasure.or(self.result.erasure).is_some();
        self.is_finished && (is_erased || !self.erases)
    }

    fn steps(&self) -> u64 {
        self.position.as_ref().map_or(0, |position| position.report.steps)
    }
}
