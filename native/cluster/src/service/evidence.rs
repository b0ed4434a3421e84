//! Looks at the servers and at remote storage, for a report.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use dredge_control::api::{
    BucketInfo, BucketStatus, Command, Erasure, LocalCopies, Remains, ServerId,
};
use dredge_control::records::{Operation, Target};
use dredge_control::rules::erasure::{Evidence, RemoteSegment, RemoteState, Unseen};
use dredge_control::rules::leftovers::Retained;
use dredge_control::rules::report::RemoteFile;
use dredge_core::{Error, Result};
use futures_util::future::join_all;

use super::Service;
use crate::fluss::{
    Catalog, bucket_folder, list_segments, list_snapshot_files, retained_files, snapshot_ids,
    usual_folders,
};
use crate::zookeeper::ZkConnection;

const SERVER_LIMIT: Duration = Duration::from_secs(4);
const STORAGE_LIMIT: Duration = Duration::from_secs(12);
/// Files that are in no snapshot get this long to go, or to become part of one.
const DELETION_TIME: Duration = Duration::from_secs(1);
const UPLOAD_TIME: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(250);

/// What is in a bucket's remote folder at one moment.
struct Listing {
    files: Vec<RemoteFile>,
    /// `None` if a snapshot has no metadata.
    retained: Option<Retained>,
    is_uploading: bool,
}

impl Service<'_> {
    /// For each of the buckets, in order.
    pub(super) async fn evidence(
        &self,
        operation: &Operation,
        buckets: &[(Target, BucketInfo)],
    ) -> Result<Vec<Evidence>> {
        let catalog = Catalog(&self.zookeeper);
        let lookups: Vec<_> = buckets.iter().map(|(it, _)| catalog.exists(&it.group)).collect();
        let exist = ZkConnection::all(lookups).await?;
        let erasures: Vec<Option<Erasure>> = (buckets.iter().zip(&exist))
            .map(|((_, status), exists)| Erasure::to_prove(operation, status, !exists))
            .collect();
        let servers = self.look_at_servers(buckets, &erasures).await?;
        let looks = buckets.iter().zip(exist).zip(erasures).zip(servers).map(
            |((((target, status), exists), erasure), servers)| async move {
                let state = self.remote_state(target, status, erasure);
                let segments = self.remote_segments(target);
                let is_wanted =
                    status.bucket_status == BucketStatus::Succeeded || erasure.is_some();
                let (state, segments) =
                    tokio::join!(in_time(is_wanted, state), in_time(erasure.is_some(), segments));
                Evidence { servers, is_dropped: !exists, state, segments }
            },
        );
        Ok(join_all(looks).await)
    }

    async fn look_at_servers(
        &self,
        buckets: &[(Target, BucketInfo)],
        erasures: &[Option<Erasure>],
    ) -> Result<Vec<BTreeMap<ServerId, std::result::Result<LocalCopies, Unseen>>>> {
        let catalog = Catalog(&self.zookeeper);
        let ids = buckets.iter().map(|(target, _)| target.id());
        let offsets = erasures.iter().map(|erasure| erasure.map(|it| it.log_offset));
        let command = Command::FindCopies { buckets: ids.zip(offsets).collect() };
        let answers: BTreeMap<_, std::result::Result<Vec<Result<LocalCopies>>, _>> =
            self.context.peers.ask_about_disks(&self.zookeeper, &command, SERVER_LIMIT).await?;
        let former = catalog.former_servers().await?;

        let mut all = Vec::new();
        for group in buckets.chunk_by(|(a, _), (b, _)| a.group == b.group) {
            let replicas = catalog.replicas(&group[0].0.group).await?;
            for (target, _) in group {
                let known = former.iter().chain(replicas.get(&target.bucket).into_iter().flatten());
                let mut servers: BTreeMap<_, _> =
                    known.map(|id| (*id, Err(Unseen::Down))).collect();
                for (id, answer) in &answers {
                    let copies = match answer.as_ref().map(|found| found.get(all.len())) {
                        Ok(Some(Ok(copies))) => Ok(copies.clone()),
                        Ok(Some(Err(error))) => Err(Unseen::Failed(error.message.clone())),
                        Ok(None) => Err(Unseen::Failed("its answer is cut short".to_owned())),
                        Err(unseen) => Err(unseen.clone()),
                    };
                    servers.insert(*id, copies);
                }
                all.push(servers);
            }
        }
        Ok(all)
    }

    /// Fluss's own uploads and deletions pass through files that are in no snapshot. For a verdict,
    /// only those count that were there at first and stay so.
    async fn remote_state(
        &self,
        target: &Target,
        status: &BucketInfo,
        erasure: Option<Erasure>,
    ) -> Result<RemoteState> {
        // Without a snapshot of the result, none is known to hold it.
        let first_new = status.snapshot_id.unwrap_or(i64::MAX);
        let start = Instant::now();
        let mut first_names: Option<BTreeSet<String>> = None;
        loop {
            let Listing { mut files, retained, is_uploading } = self.list_state(target).await?;
            let names = || files.iter().map(|file| file.name.clone()).collect();
            let first_names = first_names.get_or_insert_with(names);
            files.retain(|file| first_names.contains(&file.name));
            let is_late = start.elapsed() > if is_uploading { UPLOAD_TIME } else { DELETION_TIME };
            match retained {
                Some(retained) => {
                    let remains = Remains::of(&files, &retained, first_new);
                    if is_late || erasure.is_none() || remains.unreferenced_remote_files == 0 {
                        return Ok(RemoteState {
                            snapshots: retained.into_keys().collect(),
                            remains,
                        });
                    }
                }
                None if is_late => {
                    return Err(Error::unavailable("A committed snapshot has no _METADATA file."));
                }
                None => {}
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn list_state(&self, target: &Target) -> Result<Listing> {
        let snapshots = Catalog(&self.zookeeper).snapshots(target).await?;
        let mut folders = usual_folders(&self.context.remote, "kv", target);
        let named = snapshots.iter().filter_map(|node| bucket_folder(&node.metadata_path));
        folders.extend(named.map(str::to_owned));
        let committed: BTreeSet<i64> = snapshots.iter().map(|node| node.snapshot_id).collect();
        self.context
            .report_pool
            .call(move |remote| {
                let retained = retained_files(remote, &snapshots)?;
                let files = list_snapshot_files(remote, &folders, &committed)?;
                let mut is_uploading = false;
                for folder in &folders {
                    is_uploading |= snapshot_ids(remote, folder)?.last() > committed.last();
                }
                Ok(Listing { files, retained, is_uploading })
            })
            .await
    }

    async fn remote_segments(&self, target: &Target) -> Result<Vec<RemoteSegment>> {
        let manifest = Catalog(&self.zookeeper).log_manifest(target).await?;
        let mut folders = usual_folders(&self.context.remote, "log", target);
        folders.extend(manifest.as_deref().and_then(bucket_folder).map(str::to_owned));
        let pool = &self.context.report_pool;
        pool.call(move |remote| list_segments(remote, &folders, manifest.as_deref())).await
    }
}

async fn in_time<T>(is_wanted: bool, look: impl Future<Output = Result<T>>) -> Option<Result<T>> {
    if !is_wanted {
        return None;
    }
    let late = |_| Err(Error::unavailable("Remote storage did not answer in time."));
    Some(tokio::time::timeout(STORAGE_LIMIT, look).await.unwrap_or_else(late))
}
