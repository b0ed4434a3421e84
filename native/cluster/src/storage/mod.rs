//! Plans and results, under `<remote.data.dir>/dredge/<operation id>/`. Only an erasure ever writes
//! one again.

mod files;
mod hosted;
mod local;
mod uploads;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use dredge_control::api::{BucketId, BucketInfo, OperationId};
use dredge_control::records::{Backlog, BucketResult, Operation, Plan, ResultFile, Saved};
use dredge_control::settings::ServerSettings;
use dredge_core::envelope::{damaged, decode, encode};
use dredge_core::{ErrorCode, Result, quoted};
use serde::de::DeserializeOwned;
use tracing::info;

use crate::fluss::{JvmThreadPool, Threads};
use files::{Files, unavailable};

pub use local::MAX_THREADS as MAX_FILE_THREADS;
pub use uploads::{UploadFolder, Uploads};

pub const FOLDER: &str = "dredge";
const CALL_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Storage(Arc<dyn Files>);

impl Storage {
    /// Only Fluss's own file systems read their settings exactly as Fluss does.
    pub fn new(remote: &str, settings: &ServerSettings, threads: Arc<dyn Threads>) -> Self {
        let root = format!("{remote}/{FOLDER}");
        if !settings.always_uses_fluss_storage
            && let Some(local) = local::Local::open(&root)
        {
            info!("Dredge reaches remote storage with its own client.");
            return Self(Arc::new(local));
        }
        info!("Dredge reaches remote storage through Fluss's file system.");
        Self(Arc::new(hosted::Hosted { root, pool: JvmThreadPool::new(threads) }))
    }

    pub async fn write_plan(&self, id: &OperationId, plan: &Plan) -> Result<()> {
        limited(self.0.write(plan_path(id), encode(plan))).await
    }

    pub async fn read_plan(&self, id: &OperationId) -> Result<Plan> {
        self.read(plan_path(id)).await
    }

    pub async fn write_backlog(&self, id: &OperationId, backlog: &Backlog) -> Result<()> {
        limited(self.0.write(backlog_path(id), encode(backlog))).await
    }

    pub async fn read_backlog(&self, id: &OperationId) -> Result<Backlog> {
        self.read(backlog_path(id)).await
    }

    pub async fn write_results(
        &self,
        id: &OperationId,
        name: &str,
        file: &ResultFile,
    ) -> Result<()> {
        limited(self.0.write(results_path(id, name)?, encode(file))).await
    }

    pub async fn read_results(&self, id: &OperationId, name: &str) -> Result<ResultFile> {
        self.read(results_path(id, name)?).await
    }

    /// The results that `is_wanted` accepts, by index. Fails if some were never saved.
    pub async fn results(
        &self,
        operation: &Operation,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Result<BTreeMap<u32, BucketResult>> {
        match self.saved_results(operation, is_wanted).await? {
            (results, 0) => Ok(results),
            _ => Err(BucketInfo::lost_results(operation)),
        }
    }

    /// Also gives how many the operation counts that its files lack.
    pub async fn saved_results(
        &self,
        operation: &Operation,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Result<(BTreeMap<u32, BucketResult>, usize)> {
        let mut results = BTreeMap::new();
        let mut unread = operation.tally.ended() as usize;
        let mut next = operation.results.clone();
        while let Some(name) = next.filter(|_| unread > 0) {
            let file = self.read_results(&operation.id, &name).await?;
            unread = unread.saturating_sub(file.results.len().max(1));
            let wanted = file.results.into_iter().filter(|result| is_wanted(result.index));
            results.extend(wanted.map(|result| (result.index, result)));
            next = file.previous;
        }
        Ok((results, unread))
    }

    /// Takes the keys out of the saved work of these buckets, in files that no record names too.
    /// Gives how many files held some. A file that is cut short has no reader, and is emptied.
    pub async fn forget_keys(&self, id: &OperationId, buckets: &BTreeSet<BucketId>) -> Result<u32> {
        let mut plan = match self.read_plan(id).await {
            Err(error) if error.code == ErrorCode::DamagedRecord => None,
            plan => Some(plan?),
        };
        // Without the plan, any result could be of these buckets.
        let indexes: Option<BTreeSet<u32>> = plan.as_ref().map(|plan| {
            plan.targets().filter(|it| buckets.contains(&it.id())).map(|it| it.index).collect()
        });
        if indexes.as_ref().is_some_and(BTreeSet::is_empty) {
            return Ok(0);
        }
        let forget = |(index, saved): (u32, &mut Box<Saved>)| {
            indexes.as_ref().is_none_or(|indexes| indexes.contains(&index)) && saved.forget_keys()
        };
        let mut changed = 0;
        let names = limited(self.0.files_in(id.to_string())).await?;
        let paths = names.iter().map(|name| format!("{id}/{name}"));
        for path in paths.filter(|path| *path != backlog_path(id)) {
            let without_keys = match plan.as_mut().filter(|_| path == plan_path(id)) {
                Some(plan) => {
                    let saved = plan.resumes.iter_mut().map(|(index, saved)| (*index, saved));
                    saved.map(forget).fold(false, |a, b| a | b).then(|| encode(plan))
                }
                None => match self.read::<ResultFile>(path.clone()).await {
                    Ok(mut file) => {
                        let results = file.results.iter_mut();
                        let saved = results.filter_map(|it| Some((it.index, it.saved.as_mut()?)));
                        saved.map(forget).fold(false, |a, b| a | b).then(|| encode(&file))
                    }
                    Err(error) if error.code == ErrorCode::DamagedRecord => {
                        let bytes = limited(self.0.read(path.clone())).await?.unwrap_or_default();
                        String::from_utf8_lossy(&bytes).contains("\"sweep\":{").then(Vec::new)
                    }
                    Err(error) => return Err(error),
                },
            };
            if let Some(bytes) = without_keys {
                limited(self.0.write(path, bytes)).await?;
                changed += 1;
            }
        }
        Ok(changed)
    }

    /// Leaves out folders that Dredge did not name, so that nothing ever removes them.
    pub async fn operations(&self) -> Result<Vec<OperationId>> {
        let names = limited(self.0.folders()).await?;
        let id = |name: &String| OperationId::parse(name).ok().filter(|id| id.to_string() == *name);
        Ok(names.iter().filter_map(id).collect())
    }

    /// Has no time limit: a large operation has many files.
    pub async fn remove(&self, id: &OperationId) -> Result<()> {
        self.0.remove_folder(id.to_string()).await
    }

    async fn read<T: DeserializeOwned>(&self, path: String) -> Result<T> {
        let name = format!("remote file '{path}'");
        let bytes = limited(self.0.read(path)).await?;
        decode(&name, &bytes.ok_or_else(|| damaged(&name, MISSING))?)
    }
}

const MISSING: &str = "it is missing (all servers must share one remote.data.dir)";

fn backlog_path(id: &OperationId) -> String {
    format!("{id}/backlog.json")
}

fn plan_path(id: &OperationId) -> String {
    format!("{id}/plan.json")
}

/// The name comes from a stored record, so it is checked before it becomes part of a path.
fn results_path(id: &OperationId, name: &str) -> Result<String> {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Ok(format!("{id}/results-{name}.json"));
    }
    Err(damaged(&format!("operation {id}"), &format!("it names the file {}", quoted(name))))
}

async fn limited<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(CALL_TIMEOUT, call).await;
    outcome.map_err(|_| unavailable("it did not answer in time"))?
}
