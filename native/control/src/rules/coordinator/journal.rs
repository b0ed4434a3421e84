//! The chain of result files: reading it back after a restart, and extending it.

use std::collections::BTreeSet;

use super::CoordinatorAction;
use crate::api::OperationId;
use crate::records::{BucketResult, Operation, Plan, ResultFile};

const DELTAS_PER_SEGMENT: usize = 64;
/// Bounds what the coordinator holds in memory when deltas are large.
const RESULTS_PER_SEGMENT: usize = 4096;

pub(super) struct Journal {
    newest: Option<String>,
    last_segment: Option<String>,
    /// The deltas since the last segment.
    deltas: Vec<Vec<BucketResult>>,
    /// `None` once all is read.
    loading: Option<Loading>,
}

struct Loading {
    plan: Option<Plan>,
    next_file: Option<String>,
    done: BTreeSet<u32>,
}

impl Journal {
    pub fn new(operation: &Operation) -> Self {
        let newest = operation.results.clone();
        let loading = Loading { plan: None, next_file: newest.clone(), done: BTreeSet::new() };
        Self { newest, last_segment: None, deltas: Vec::new(), loading: Some(loading) }
    }

    pub fn next_read(&self, id: &OperationId) -> Option<CoordinatorAction> {
        Some(match &self.loading.as_ref()?.next_file {
            Some(name) => CoordinatorAction::ReadResults(id.clone(), name.clone()),
            None => CoordinatorAction::ReadPlan(id.clone()),
        })
    }

    pub fn take_file(&mut self, file: ResultFile) {
        let Some(loading) = &mut self.loading else { return };
        let name = std::mem::replace(&mut loading.next_file, file.previous);
        loading.done.extend(file.results.iter().map(|result| result.index));
        match (&self.last_segment, file.is_segment) {
            (Some(_), _) => {}
            (None, true) => self.last_segment = name,
            (None, false) => self.deltas.push(file.results),
        }
    }

    pub fn take_plan(&mut self, plan: Plan) {
        if let Some(loading) = &mut self.loading {
            loading.plan = Some(plan);
        }
    }

    /// Once, when the last read is in: the plan, and which of its buckets have a result.
    pub fn finish_loading(&mut self) -> Option<(Plan, BTreeSet<u32>)> {
        let loading = self.loading.take_if(|loading| loading.plan.is_some())?;
        Some((loading.plan?, loading.done))
    }

    /// The file that adds `results` to the chain.
    pub fn file_for(&self, results: Vec<BucketResult>) -> ResultFile {
        let held: usize = self.deltas.iter().map(Vec::len).sum();
        let is_due = self.deltas.len() >= DELTAS_PER_SEGMENT || held >= RESULTS_PER_SEGMENT;
        // A stopping operation is drained without reading the chain, so deltas may be unknown.
        if !is_due || self.loading.is_some() {
            return ResultFile { previous: self.newest.clone(), is_segment: false, results };
        }
        let results = self.deltas.iter().flatten().cloned().chain(results).collect();
        ResultFile { previous: self.last_segment.clone(), is_segment: true, results }
    }

    pub fn append(&mut self, name: String, file: ResultFile) {
        if file.is_segment {
            self.deltas.clear();
            self.last_segment = Some(name.clone());
        } else {
            self.deltas.push(file.results);
        }
        self.newest = Some(name);
    }
}
