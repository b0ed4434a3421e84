//! Requests between servers: which run Dredge, what their buckets hold, and for snapshots.

use std::time::{Duration, Instant};

use dredge_core::Result;
use dredge_core::protocol::BucketId;
use dredge_core::protocol::inspection::Inspection;
use dredge_core::protocol::roster::ServerStatus;
use dredge_core::request::{Arguments, Command, Scope};

use super::{Response, Service};
use crate::host::Right;
use crate::snapshots::request_snapshots;
use crate::survey::{look_at, survey};

const HELLO_PATIENCE: Duration = Duration::from_secs(5);

impl Service<'_> {
    pub(super) async fn servers(&self) -> Result<Response> {
        let peers = self.facilities.peers.all(&self.zookeeper).await?;
        let questions = peers.iter().map(|peer| (peer.clone(), Command::Hello)).collect();
        let answers = self.facilities.peers.ask(questions, HELLO_PATIENCE).await?;
        let servers = peers.into_iter().zip(answers).map(|(peer, answer)| {
            ServerStatus::new(peer.id, format!("{}:{}", peer.host, peer.port), answer)
        });
        Ok(Response::Servers { servers: ServerStatus::with_coordinator(servers.collect()) })
    }

    pub(super) async fn inspect(
        &self,
        arguments: &Arguments,
        deadline: Instant,
    ) -> Result<Response> {
        let (mut request, earlier) = self.understand(arguments, Right::Describe).await?;
        request.scope = self.spell(&request, earlier.as_ref()).await?;
        let plan = self.plan(&request, earlier.as_ref()).await?;
        let mut inspection = Inspection::default();
        let (peers, budget) = (&self.facilities.peers, request.options.disk_budget);
        survey(&self.zookeeper, peers, &plan, budget, deadline, &mut |target, sighting| {
            inspection.add(&target, sighting)
        })
        .await?;
        let mode = arguments.mode()?.or(earlier.map(|earlier| earlier.request.mode));
        Ok(Response::Tables { tables: inspection.ranked(mode) })
    }

    /// Buckets are named by id here, so only those who may describe all of them can ask.
    pub(super) async fn survey_own(
        &self,
        buckets: Vec<BucketId>,
        disk_budget: u64,
        deadline: Instant,
    ) -> Result<Response> {
        self.require(Right::Describe, &Scope::Cluster)?;
        let looks = self
            .facilities
            .surveyors
            .call(move |fluss| Ok(look_at(fluss, &buckets, disk_budget, deadline)));
        looks.await.map(Response::Sightings)
    }

    pub(super) async fn request_snapshots(&self, buckets: Vec<BucketId>) -> Result<Response> {
        self.require(Right::Alter, &Scope::Cluster)?;
        let surveyors = &self.facilities.surveyors;
        let requested = surveyors.call(move |fluss| Ok(request_snapshots(fluss, &buckets))).await?;
        Ok(Response::SnapshotsRequested { requested })
    }
}
