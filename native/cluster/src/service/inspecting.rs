//! Requests between servers: which run Dredge, what their buckets hold, and for snapshots.

use std::time::{Duration, Instant};

use dredge_control::api::{Arguments, BucketId, Command, Options, Response, Scope, ServerInfo};
use dredge_control::records::Choice;
use dredge_control::rules::inspection::ClusterInspection;
use dredge_core::Result;

use super::Service;
use crate::clock::now;
use crate::fluss::{Right, analyze};
use crate::tablet::{analyze_buckets, request_snapshots};

const HELLO_TIMEOUT: Duration = Duration::from_secs(5);
const FOLDERS_TIMEOUT: Duration = Duration::from_secs(3);

impl Service<'_> {
    pub(super) async fn servers(&self) -> Result<Vec<ServerInfo>> {
        let peers = self.context.peers.all(&self.zookeeper).await?;
        let requests = peers.iter().map(|peer| (peer.clone(), Command::Hello)).collect();
        let answers = self.context.peers.ask(requests, HELLO_TIMEOUT).await?;
        let servers = peers.into_iter().zip(answers).map(|(peer, answer)| {
            ServerInfo::new(peer.id, format!("{}:{}", peer.host, peer.port), answer)
        });
        Ok(ServerInfo::with_coordinator(servers.collect()))
    }

    pub(super) async fn inspect(
        &self,
        arguments: &Arguments,
        deadline: Instant,
    ) -> Result<Response> {
        let (mut request, earlier) = self.understand(arguments, Right::Describe).await?;
        request.scope = self.canonicalize(&request, earlier.as_ref()).await?;
        let Choice { plan, mut left_out } = self.choose(&request, earlier.as_ref()).await?;
        let peers = &self.context.peers;
        let command = Command::FindUnusedFolders;
        let answers = peers.ask_about_disks(&self.zookeeper, &command, FOLDERS_TIMEOUT).await?;
        let unused = answers.into_iter().map(|(id, it)| Some((id, it.ok()?))).collect();
        let Options { disk_budget, filter, grouping, .. } = &request.options;
        let mut inspection = ClusterInspection::new(*grouping, unused);
        analyze(&self.zookeeper, peers, &plan, *disk_budget, deadline, &mut |sighting| {
            // An unseen bucket stays, so that its row can say why.
            let reason = filter.judge(&sighting, request.mode, now());
            if sighting.analysis.is_err() || left_out.passes(reason) {
                inspection.add(sighting);
            }
        })
        .await?;
        let mode = arguments.mode()?.or(earlier.map(|earlier| earlier.request.mode));
        // The estimates are then those that the buckets were chosen by.
        let mode = mode.or(filter.min_gain.map(|_| request.mode));
        Ok(Response::Tables {
            tables: inspection.ranked(mode)?,
            left_out: left_out.total(),
            left_out_reasons: left_out.reasons(),
        })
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
            .call(move |fluss| analyze_buckets(fluss, &buckets, disk_budget, deadline));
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
