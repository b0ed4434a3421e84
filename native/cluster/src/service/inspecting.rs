//! Requests between servers: which run Dredge, what their buckets hold, and for snapshots.

use std::time::{Duration, Instant};

use dredge_control::api::{Arguments, BucketId, Command, Response, Scope, ServerInfo};
use dredge_control::rules::inspection::ClusterInspection;
use dredge_core::Result;

use super::Service;
use crate::fluss::{Right, analyze};
use crate::tablet::{analyze_buckets, request_snapshots};

const HELLO_TIMEOUT: Duration = Duration::from_secs(5);
const FOLDERS_TIMEOUT: Duration = Duration::from_secs(3);

impl Service<'_> {
    pub(super) async fn servers(&self) -> Result<Response> {
        let peers = self.context.peers.all(&self.zookeeper).await?;
        let requests = peers.iter().map(|peer| (peer.clone(), Command::Hello)).collect();
        let answers = self.context.peers.ask(requests, HELLO_TIMEOUT).await?;
        let servers = peers.into_iter().zip(answers).map(|(peer, answer)| {
            ServerInfo::new(peer.id, format!("{}:{}", peer.host, peer.port), answer)
        });
        Ok(Response::Servers { servers: ServerInfo::with_coordinator(servers.collect()) })
    }

    pub(super) async fn inspect(
        &self,
        arguments: &Arguments,
        deadline: Instant,
    ) -> Result<Response> {
        let (mut request, earlier) = self.understand(arguments, Right::Describe).await?;
        request.scope = self.canonicalize(&request, earlier.as_ref()).await?;
        let plan = self.plan(&request, earlier.as_ref()).await?;
        let peers = &self.context.peers;
        let command = Command::FindUnusedFolders;
        let answers = peers.ask_about_disks(&self.zookeeper, &command, FOLDERS_TIMEOUT).await?;
        let unused: Option<Vec<Vec<_>>> = answers.into_values().map(|it| it.ok()).collect();
        let mut inspection = ClusterInspection::new(unused.map(|folders| folders.concat()));
        let budget = request.options.disk_budget;
        analyze(&self.zookeeper, peers, &plan, budget, deadline, &mut |target, analysis| {
            inspection.add(&target, analysis)
        })
        .await?;
        let mode = arguments.mode()?.or(earlier.map(|earlier| earlier.request.mode));
        Ok(Response::Tables { tables: inspection.ranked(mode) })
    }

    /// Buckets are named by id here, so only those who may describe all of them can ask.
    pub(super) async fn analyze_own(
        &self,
        buckets: Vec<BucketId>,
        disk_budget: u64,
        deadline: Instant,
    ) -> Result<Response> {
        self.require(Right::Describe, &Scope::Cluster)?;
        let looks = self
            .context
            .bucket_pool
            .call(move |fluss| Ok(analyze_buckets(fluss, &buckets, disk_budget, deadline)));
        looks.await.map(Response::Analyses)
    }

    pub(super) async fn request_snapshots(&self, buckets: Vec<BucketId>) -> Result<Response> {
        self.require(Right::Alter, &Scope::Cluster)?;
        let bucket_pool = &self.context.bucket_pool;
        let requested =
            bucket_pool.call(move |fluss| Ok(request_snapshots(fluss, &buckets))).await?;
        Ok(Response::SnapshotsRequested { requested })
    }
}
